using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.InteropServices;

class Job
{
    delegate int IsShuttingDown();

    [DllImport("MonoPosixHelper")] static extern IntPtr Mono_Unix_UnixSignal_install(int signal);
    [DllImport("MonoPosixHelper")]
    static extern int Mono_Unix_UnixSignal_WaitAny(IntPtr[] signals, int count, int timeout, IsShuttingDown check);

    static void Main()
    {
        IntPtr ready = Mono_Unix_UnixSignal_install(40);
        File.WriteAllText("pid", Process.GetCurrentProcess().Id.ToString());
        Mono_Unix_UnixSignal_WaitAny(new[] { ready }, 1, -1, () => 0);
    }
}
