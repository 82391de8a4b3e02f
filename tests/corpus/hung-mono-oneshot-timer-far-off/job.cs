using System;
using System.Threading;

class Job
{
    static object ledger = new object(), settings = new object();
    static Barrier both = new Barrier(2);

    static void Post()
    {
        lock (ledger) {
            both.SignalAndWait();
            lock (settings) {}
        }
    }

    static void Main()
    {
        var poster = new Thread(Post) { IsBackground = true };
        poster.Start();
        var limit = new Timer(_ => Environment.Exit(0), null, 86400000, Timeout.Infinite);
        lock (settings) {
            both.SignalAndWait();
            lock (ledger) {}
        }
        GC.KeepAlive(limit);
    }
}
