// One task of an array. All write their result, and every fifth then cannot exit.
using System.IO;
using System.Threading;

class Job
{
    static void Main(string[] args)
    {
        File.WriteAllText("result." + args[0], "done\n");
        if (int.Parse(args[0]) % 5 == 0)
            new Thread(() => new ManualResetEvent(false).WaitOne()) { Name = "collector" }.Start();
    }
}
