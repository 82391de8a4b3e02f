// Parks a thread in each kind of wait and of frame, and prints "ready" once all are on their way.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Remoting.Lifetime;
using System.Threading;
using System.Threading.Tasks;

namespace Parking
{
    class Account { }

    class Resource
    {
        ~Resource() { Job.Park(); }
    }

    class Connection : Resource { }

    static class Settings
    {
        public static readonly int Size;

        static Settings()
        {
            Job.Start("reader", Job.ReadSettings);
            Job.Park();
            Size = 1;
        }
    }

    class Shelf<T>
    {
        public class Slot
        {
            public IEnumerable<T> Take(T item)
            {
                try {
                    throw new InvalidOperationException();
                } catch (InvalidOperationException) {
                    Job.Park();
                }
                yield return item;
            }
        }
    }

    class Visitor : MarshalByRefObject
    {
        public Visitor()
        {
            LifetimeServices.LeaseManagerPollTime = TimeSpan.FromHours(1);
        }

        public void Stay()
        {
            Job.Park();
        }
    }

    static class Job
    {
        delegate int Comparer(IntPtr left, IntPtr right);

        [DllImport("libc")] static extern int pause();
        [DllImport("libc")] static extern void qsort(int[] items, IntPtr count, IntPtr size, Comparer by);

        static readonly object Journal = new object();
        static readonly Mutex Device = new Mutex();

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Park()
        {
            new ManualResetEvent(false).WaitOne();
        }

        public static Thread Start(string name, ThreadStart work, bool isBackground = true)
        {
            var thread = new Thread(work) { Name = name, IsBackground = isBackground };
            thread.Start();
            return thread;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void ReadSettings()
        {
            Console.WriteLine(Settings.Size);
        }

        static void Descend(int depth)
        {
            if (depth % 2 == 1)
                Descend(depth - 1);
            else if (depth > 0)
                Descend(depth - 1);
            else
                Park();
        }

        static async Task Resume()
        {
            await Task.Yield();
            Park();
        }

        static void Hold(Account account)
        {
            lock (Journal) lock (account) {
                Device.WaitOne();
                Start("wants the journal", () => { lock (Journal) { } });
                Start("wants the account", () => { lock (account) { } });
                Start("tries the account", () => Monitor.TryEnter(account, TimeSpan.FromHours(1)));
                Start("wants the device", () => Device.WaitOne());
                Start("wants anything", () => WaitHandle.WaitAny(new WaitHandle[] { Device, new AutoResetEvent(false) }));
                Park();
            }
        }

        static void Main(string[] words)
        {
            Thread holder = Start("holder", () => Hold(new Account()), false);
            Start("joiner", () => holder.Join(), false);
            Start("initialiser", ReadSettings);
            Start("recursion", () => Descend(5));
            Start("generic", () => new List<int>(new Shelf<int>.Slot().Take(1)));
            Start("shared generic", () => new List<string>(new Shelf<string>.Slot().Take("")));
            Start("native", () => { while (true) pause(); });
            Start("callback", () => qsort(new int[2], (IntPtr)2, (IntPtr)4, (left, right) => { Park(); return 0; }));
            Start("pulse", () => { var gate = new object(); lock (gate) Monitor.Wait(gate); });
            if (words.Length > 0) // Mono's thread dump needs the Finalizer
                Start("maker", () => { for (int i = 0; i < 100; i++) new Connection(); }).Join();
            var visitor = (Visitor)AppDomain.CreateDomain("other").CreateInstanceFromAndUnwrap(
                typeof(Visitor).Assembly.Location, typeof(Visitor).FullName);
            Start("visitor", visitor.Stay);
            GC.KeepAlive(Resume());
            GC.Collect();
            Console.WriteLine("ready");
        }
    }
}
