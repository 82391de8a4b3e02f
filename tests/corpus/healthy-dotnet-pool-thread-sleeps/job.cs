using System.Threading;
using System.Threading.Tasks;

class Job {
    static void Main() {
        Parallel.For(0, 8, _ => Thread.Sleep(10));
        Task.Run(() => Thread.Sleep(12000)).Wait();
    }
}
