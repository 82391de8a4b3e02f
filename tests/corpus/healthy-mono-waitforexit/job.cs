// Process.WaitForExit on a child that sleeps for 12 s.
using System.Diagnostics;

class Job
{
    static void Main()
    {
        Process.Start(new ProcessStartInfo("sleep", "12") { UseShellExecute = false }).WaitForExit();
    }
}
