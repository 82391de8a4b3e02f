// Job.exe MODE: handles null references, and then crashes in native code if MODE asks for it.
using System;
using System.Runtime.InteropServices;

class Job
{
    [DllImport("./libcrasher.so")] static extern void store();
    [DllImport("libc")] static extern void abort();

    static string nothing = null;

    static int Main(string[] args)
    {
        int caught = 0;
        for (int i = 0; i < 100; i++) {
            try {
                caught -= nothing.Length;
            } catch (NullReferenceException) {
                caught++;
            }
        }
        Console.WriteLine("caught " + caught);
        if (args[0] == "store")
            store();
        if (args[0] == "abort")
            abort();
        return 0;
    }
}
