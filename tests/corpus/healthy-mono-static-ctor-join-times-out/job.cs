using System;
using System.Runtime.CompilerServices;
using System.Threading;

static class Codecs
{
    public static int Count;

    static Codecs()
    {
        var scanner = new Thread(Job.Scan) { Name = "scanner" };
        scanner.Start();
        scanner.Join(12000);
    }
}

class Job
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Scan()
    {
        Codecs.Count++;
    }

    static void Main()
    {
        Console.WriteLine(Codecs.Count);
    }
}
