import java.util.concurrent.locks.LockSupport;

/** See duty.c. */
public class Duty {
    static volatile int sink;

    static void first(long end) {
        while (System.nanoTime() < end)
            sink += 1;
    }

    static void second(long end) {
        while (System.nanoTime() < end)
            sink += 2;
    }

    static void rest(long nanoseconds) {
        LockSupport.parkNanos(nanoseconds);
    }

    public static void main(String[] arguments) {
        long period = (long) (Double.parseDouble(arguments[0]) * 1e9);
        long[] spent = new long[3];

        for (long a = System.nanoTime(), told = a - 1000000000;;) {
            if (a - told >= 100000000) {
                System.out.println(spent[0] / 1e9 + " " + spent[1] / 1e9 + " " + spent[2] / 1e9);
                told = a;
            }
            first(a + period / 10);
            long b = System.nanoTime();
            second(b + period * 15 / 100);
            long c = System.nanoTime();
            rest(period * 3 / 4);
            long d = System.nanoTime();
            spent[0] += b - a;
            spent[1] += c - b;
            spent[2] += d - c;
            a = d;
        }
    }
}
