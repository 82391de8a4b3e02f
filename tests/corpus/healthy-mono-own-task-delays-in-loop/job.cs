using System;
using System.Threading.Tasks;

class Job
{
    static async Task Acquire()
    {
        for (int scan = 0; scan < 55; scan++) {
            await Task.Delay(1000);
            Console.WriteLine("scan " + scan);
        }
    }

    static void Main()
    {
        Acquire().Wait();
        Environment.Exit(0);
    }
}
