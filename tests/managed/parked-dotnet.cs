// Parks threads at the end of unusual calls, each after writing the runtime's own list of them.
using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Shop;

class Ledger {}

class Job {
    delegate int Comparer(IntPtr a, IntPtr b);
    [DllImport("libc")] static extern void qsort(int[] items, nint count, nint size, Comparer compare);
    [DllImport("libc")] static extern int gettid();

    static readonly CountdownEvent parked = new CountdownEvent(9);
    static readonly Ledger ledger = new Ledger();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Park() {
        File.WriteAllLines($"want.{gettid()}",
            from frame in new StackTrace(true).GetFrames()
            let method = frame.GetMethod()
            where method.DeclaringType != null // these two are stubs, named IL_STUB
            where !method.Attributes.HasFlag(MethodAttributes.PinvokeImpl)
            select $"{method.DeclaringType.FullName}.{method.Name} {frame.GetFileName()}:{frame.GetFileLineNumber()}");
        parked.Signal();
        lock (ledger)
            return 0;
    }

    class Shelf<T> {
        public class Row {
            public int Fill<U>(int depth) => depth == 0 ? Park() + 1 : Fill<U>(depth - 1) + 1;
        }
    }

    static class Prices {
        public static readonly int First;
        static Prices() { First = Park(); }
    }

    static int WithBuffer(int size) {
        Span<int> buffer = stackalloc int[size];
        buffer[0] = Park();
        return buffer[0];
    }

    // Its table of lines follows what the runtime needs to optimise it while it runs.
    static void InLoop(int rounds) {
        for (int i = 0; i < rounds; i++) {
            int left = rounds - i;
            if (left == 1)
                Park();
        }
    }

    static void InHandler() {
        try {
            Console.Out.Flush();
        } finally {
            Park(); // in a block
            Console.WriteLine("never");
        }
    }

    static async Task Later() {
        await Task.Yield();
        Park();
    }

    static void Main() {
        Monitor.Enter(ledger);
        new Thread(() => new Shelf<string>.Row().Fill<int>(3)).Start();
        new Thread(() => Console.WriteLine(Prices.First)).Start();
        new Thread(() => WithBuffer(Environment.ProcessId % 64 + 1000)).Start();
        new Thread(() => qsort(new int[2], 2, 4, (a, b) => Park())).Start();
        new Thread(() => Enumerable.Range(0, 2).Select(i => Park()).ToList()).Start();
        new Thread(() => new Lazy<int>(Park).Value.ToString()).Start();
        new Thread(() => InLoop(3)).Start();
        new Thread(InHandler).Start();
        Later();
        parked.Wait();
        File.WriteAllText("ready", "");
        Thread.Sleep(Timeout.Infinite);
    }
}
