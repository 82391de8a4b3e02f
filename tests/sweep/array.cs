// One task of an array. All write their result; 3 and 7 then cannot exit, and 5 sleeps.
using System.IO;
using System.Threading;

class Job
{
    static void Main(string[] args)
    {
        File.WriteAllText("result." + args[0], "done\n");
        if (args[0] == "3" || args[0] == "7")
            new Thread(() => new ManualResetEvent(false).WaitOne()) { Name = "collector" }.Start();
        if (args[0] == "5")
            Thread.Sleep(1000 * (args.Length > 1 ? int.Parse(args[1]) : 1000));
    }
}
