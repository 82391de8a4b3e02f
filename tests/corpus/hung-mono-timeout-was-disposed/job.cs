using System.Threading;
using System.Threading.Tasks;

class Job
{
    static void Main()
    {
        var reply = new TaskCompletionSource<int>();
        var limit = new CancellationTokenSource(3600000);
        limit.Token.Register(() => reply.SetResult(0));
        Thread.Sleep(300);
        limit.Dispose();
        reply.Task.Wait();
    }
}
