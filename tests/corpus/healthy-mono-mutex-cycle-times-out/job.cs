using System;
using System.Threading;

class Job
{
    static readonly object Cache = new object();
    static readonly Mutex Device = new Mutex();
    static readonly Barrier BothHoldOne = new Barrier(2);

    static void Flush()
    {
        lock (Cache) {
            BothHoldOne.SignalAndWait();
            Device.WaitOne(12000);
        }
    }

    static void Log()
    {
        for (;; Thread.Sleep(100))
            Console.WriteLine(DateTime.Now);
    }

    static void Main()
    {
        new Thread(Log) { IsBackground = true }.Start();
        new Thread(Flush) { Name = "flusher" }.Start();
        Device.WaitOne();
        BothHoldOne.SignalAndWait();
        Monitor.Enter(Cache);
    }
}
