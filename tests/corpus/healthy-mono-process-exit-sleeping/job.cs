// A ProcessExit handler sleeps for 12 s.
using System;
using System.Threading;

class Job
{
    static void Main()
    {
        AppDomain.CurrentDomain.ProcessExit += (sender, args) => Thread.Sleep(12000);
        Console.WriteLine("output written");
    }
}
