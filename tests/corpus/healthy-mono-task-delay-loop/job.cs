// Main waits without timeout for a task that awaits two delays of 6 s.
using System.Threading.Tasks;

class Job
{
    static async Task Retry()
    {
        for (int attempt = 0; attempt < 2; attempt++)
            await Task.Delay(6000);
    }

    static void Main()
    {
        Retry().Wait();
    }
}
