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
            lock (ledger) {}
        }
    }
    static void Main() {
        using var limit = new Timer(_ => System.Environment.Exit(0), null, 10000, Timeout.Infinite);
        var poster = new Thread(Post);
        poster.Start();
        Reload();
        poster.Join();
    }
}
