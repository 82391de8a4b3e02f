// stuck.exe HOW STATUS: ends with that status, but a thread or an exit handler waits for ever.
using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

static class Stuck {
    static StreamWriter output, console;

    [DllImport("libc")] static extern IntPtr calloc(IntPtr count, IntPtr size);
    [DllImport("libc")] static extern int pthread_cond_wait(IntPtr cond, IntPtr mutex);

    static void WaitForEver() { new ManualResetEvent(false).WaitOne(); }

    // Mono cannot suspend a thread that stays in native code.
    static void WaitNatively() {
        pthread_cond_wait(calloc((IntPtr)1, (IntPtr)64), calloc((IntPtr)1, (IntPtr)64));
    }

    static int Main(string[] args) {
        string how = args[0];
        int status = int.Parse(args[1]);

        output = new StreamWriter(args.Length > 2 ? args[2] : "out.txt");
        output.WriteLine("result");
        if (how != "unflushed")
            output.Flush();
        if (how == "printed") {
            console = new StreamWriter(Console.OpenStandardOutput());
            console.Write("result");
        }
        if (how.EndsWith("handler"))
            AppDomain.CurrentDomain.ProcessExit += (sender, e) => WaitForEver();
        else if (how == "exit")
            new Thread(WaitNatively) { IsBackground = true }.Start();
        else if (how != "healthy")
            new Thread(WaitForEver).Start();
        if (how.StartsWith("exit")) {
            Thread.Sleep(500);
            Environment.Exit(status);
        }
        if (how == "dying") {
            var dying = new ManualResetEvent(false);
            AppDomain.CurrentDomain.UnhandledException += (sender, e) => {
                dying.Set();
                WaitForEver();
            };
            new Thread(() => { throw new InvalidOperationException("no result"); }).Start();
            dying.WaitOne();
        }
        return status;
    }
}
