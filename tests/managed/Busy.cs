// Contends, starts threads and collects for ever. With an argument, it prints instead those names
// on its input that are not of a method.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading;

static class Busy
{
    static readonly object Outer = new object(), Inner = new object();
    static readonly Mutex Device = new Mutex();

    static int Allocate(int depth)
    {
        var names = new List<string>();
        for (int i = 0; i < 2000; i++)
            names.Add(i.ToString());
        return depth > 0 ? Allocate(depth - 1) + names.Count : 0;
    }

    static void Work()
    {
        for (int round = 1;; round++) {
            lock (Outer) lock (Inner)
                Allocate(3);
            Device.WaitOne();
            lock (Inner)
                Allocate(1);
            Device.ReleaseMutex();

            var helper = new Thread(() => Allocate(2));
            helper.Start();
            helper.Join();
            if (round % 20 == 0)
                GC.Collect();
        }
    }

    static bool Exists(string name)
    {
        string[] parts = name.Replace('/', '+').Split(new[] { ':' }, 2);
        Type type = Type.GetType(parts[0]);
        return type != null && type.GetMembers((BindingFlags)62).Any(member => member.Name == parts[1]);
    }

    static void Main(string[] words)
    {
        if (words.Length > 0) {
            for (string name; (name = Console.ReadLine()) != null;) {
                if (!Exists(name))
                    Console.WriteLine(name);
            }
            return;
        }
        for (int i = 0; i < 4; i++)
            new Thread(Work) { Name = "worker-" + i }.Start();
        Console.WriteLine("ready");
    }
}
