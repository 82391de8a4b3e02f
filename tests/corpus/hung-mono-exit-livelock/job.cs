// Environment.Exit spins for ever, trying to suspend a thread that is stuck in a native call.
using System;
using System.Runtime.InteropServices;
using System.Threading;

class Job
{
    [DllImport("libc")] static extern IntPtr calloc(IntPtr count, IntPtr size);
    [DllImport("libc")] static extern int pthread_mutex_lock(IntPtr mutex);
    [DllImport("libc")] static extern int pthread_cond_wait(IntPtr cond, IntPtr mutex);

    static void Listen()
    {
        IntPtr mutex = calloc((IntPtr)1, (IntPtr)64), cond = calloc((IntPtr)1, (IntPtr)64);
        pthread_mutex_lock(mutex);
        pthread_cond_wait(cond, mutex);
    }

    static void Main()
    {
        new Thread(Listen) { Name = "listener", IsBackground = true }.Start();
        Thread.Sleep(500);
        Console.WriteLine("output written");
        Environment.Exit(0);
    }
}
