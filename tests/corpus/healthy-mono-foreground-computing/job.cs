// Main returns at once and leaves the work to a foreground thread.
using System;
using System.Diagnostics;
using System.Threading;

class Job
{
    static void Compute()
    {
        double sum = 0;
        for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 12;)
            for (int i = 1; i < 1000000; i++)
                sum += Math.Sqrt(i);
        Console.WriteLine(sum);
    }

    static void Main()
    {
        new Thread(Compute) { Name = "solver" }.Start();
    }
}
