// Opens a real DRMAA session, writes its output and returns from Main, but a foreground thread
// waits for ever. The library's threads go on talking to the qmaster.
using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

class Job
{
    [DllImport("/usr/lib/gridengine-drmaa/lib/libdrmaa.so.1.0")]
    static extern int drmaa_init(string contact, StringBuilder error, UIntPtr size);

    static readonly ManualResetEvent Finished = new ManualResetEvent(false);

    static int Main()
    {
        var error = new StringBuilder(1024);
        if (drmaa_init(null, error, (UIntPtr)error.Capacity) != 0) {
            Console.Error.WriteLine("drmaa_init: " + error);
            return 1;
        }
        new Thread(() => Finished.WaitOne()) { Name = "collector" }.Start();
        File.WriteAllText("result", "output written\n");
        return 0;
    }
}
