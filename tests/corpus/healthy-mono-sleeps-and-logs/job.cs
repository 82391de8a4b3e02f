using System;
using System.Threading;

static class Job
{
    static void Main()
    {
        for (int step = 0; step < 24; step++) {
            Thread.Sleep(500);
            Console.WriteLine("step {0}", step);
        }
    }
}
