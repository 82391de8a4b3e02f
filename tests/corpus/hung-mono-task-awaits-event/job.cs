using System.Threading;
using System.Threading.Tasks;

static class Job
{
    static readonly ManualResetEvent Loaded = new ManualResetEvent(false);

    static void Load()
    {
        Loaded.WaitOne();
    }

    static void Main()
    {
        Task task = Task.Run(() => Load());
        Thread.Sleep(200);
        task.Wait();
        Thread.Sleep(200); // or the exit may wait for a worker that is about to park
    }
}
