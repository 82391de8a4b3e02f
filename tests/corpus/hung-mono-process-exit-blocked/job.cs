// A ProcessExit handler waits for a flush that nobody performs.
using System;
using System.Threading;

class Job
{
    static readonly ManualResetEvent Flushed = new ManualResetEvent(false);

    static void Main()
    {
        AppDomain.CurrentDomain.ProcessExit += (sender, args) => Flushed.WaitOne();
        Console.WriteLine("output written");
    }
}
