using System.Threading;

class Ledger {}
class Settings {}

class Job {
    static Ledger ledger = new Ledger();
    static Settings settings = new Settings();
    static Barrier both = new Barrier(2);

    static void Post() {
        lock (ledger) {
            both.SignalAndWait();
            lock (settings) {}
        }
    }
    static void Reload() {
        lock (settings) {
            both.SignalAndWait();
            if (Monitor.TryEnter(ledger, 12000)) Monitor.Exit(ledger);
        }
    }
    static void Main() {
        using var heartbeat = new Timer(_ => {}, null, 0, 500);
        var poster = new Thread(Post);
        poster.Start();
        Reload();
        poster.Join();
    }
}
