using System.Threading;
using System.Threading.Tasks;

class Job
{
    static void Main()
    {
        var reply = new TaskCompletionSource<int>();
        var limit = new CancellationTokenSource(12000);
        limit.Token.Register(() => reply.SetResult(0));
        Thread.Sleep(300);
        reply.Task.Wait();
    }
}
