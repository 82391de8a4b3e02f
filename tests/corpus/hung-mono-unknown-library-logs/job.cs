using System.Threading;

class Job
{
    static void Main()
    {
        Telemetry.Start();
        new ManualResetEvent(false).WaitOne();
    }
}
