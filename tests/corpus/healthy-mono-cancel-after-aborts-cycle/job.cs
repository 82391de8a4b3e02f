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
        var limit = new CancellationTokenSource(10000);
        limit.Token.Register(poster.Abort);
        lock (settings) {
            both.SignalAndWait();
            lock (ledger) {}
        }
        GC.KeepAlive(limit);
    }
}
