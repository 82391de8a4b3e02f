// Environment.Exit can end a thread that waits in managed code, so this job finishes.
using System;
using System.Threading;

class Job
{
    static readonly ManualResetEvent Never = new ManualResetEvent(false);

    static void Main()
    {
        new Thread(() => Never.WaitOne()) { Name = "listener" }.Start();
        Thread.Sleep(12000);
        Console.WriteLine("output written");
        Environment.Exit(0);
    }
}
