// Environment.Exit runs a ProcessExit handler that computes for 12 s.
using System;
using System.Diagnostics;

class Job
{
    static void Summarize(object sender, EventArgs args)
    {
        double sum = 0;
        for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 12;)
            for (int i = 1; i < 1000000; i++)
                sum += Math.Sqrt(i);
        Console.WriteLine(sum);
    }

    static void Main()
    {
        AppDomain.CurrentDomain.ProcessExit += Summarize;
        Environment.Exit(0);
    }
}
