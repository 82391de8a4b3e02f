// Parks threads in every kind of wait, some of them in compiled code, and then prints "ready".
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

public class Parked {
    static final Object monitor = new Object(), signal = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static final ReentrantReadWriteLock table = new ReentrantReadWriteLock();
    static final Semaphore never = new Semaphore(0);
    static volatile boolean inInitialiser, notified;
    static volatile int turns;

    interface Work {
        void run() throws Exception;
    }

    static class Codec {
        static {
            inInitialiser = true;
            never.acquireUninterruptibly();
        }
    }

    static class Step {
        int size() { return 1; }
    }

    // Loading this class makes the compiled callers of size() invalid while they are parked.
    static class LongStep extends Step {
        int size() { return 2; }
    }

    static int leaf(Semaphore permits, Step step) {
        permits.acquireUninterruptibly();
        return step == null ? 0 : step.size();
    }

    static int branch(Semaphore permits, Step step) {
        turns++;
        return leaf(permits, step) + 1;
    }

    static int trunk(Semaphore permits, Step step) {
        return branch(permits, step) + 1;
    }

    static int steady(Semaphore permits) {
        return twig(permits) + 1;
    }

    static int twig(Semaphore permits) {
        permits.acquireUninterruptibly();
        return turns;
    }

    static synchronized void exclusive() {
        never.acquireUninterruptibly();
    }

    static Thread start(String name, Thread.State state, Work work) throws Exception {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.setDaemon(!name.equals("owner"));
        thread.start();
        while (state != null && thread.getState() != state)
            Thread.sleep(1);
        return thread;
    }

    public static void main(String[] args) throws Exception {
        Thread.State waiting = Thread.State.WAITING, blocked = Thread.State.BLOCKED;
        Semaphore plenty = new Semaphore(Integer.MAX_VALUE);
        for (int i = 0; i < 30000; i++)
            turns = trunk(plenty, new Step()) + steady(plenty);
        start("compiled", waiting, () -> steady(never));
        start("deoptimised", waiting, () -> trunk(never, new Step()));
        Class.forName("Parked$LongStep");

        start("notified", waiting, () -> {
            synchronized (signal) {
                while (!notified)
                    signal.wait();
            }
        });
        Thread owner = start("owner", waiting, () -> {
            lock.lock();
            table.readLock().lock();
            synchronized (monitor) {
                synchronized (signal) {
                    notified = true;
                    signal.notify();
                    exclusive();
                }
            }
        });
        start("enterer", blocked, () -> {
            synchronized (monitor) {
                turns++;
            }
        });
        start("caller", blocked, Parked::exclusive);
        start("locker", waiting, lock::lock);
        start("writer", waiting, table.writeLock()::lock);
        start("trier", Thread.State.TIMED_WAITING, () -> lock.tryLock(1, TimeUnit.HOURS));
        start("joiner", waiting, owner::join);
        start("sleeper \u00e9\u4e16\ud83d\udca4", Thread.State.TIMED_WAITING, () -> Thread.sleep(3600000));
        start("endless", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));

        start("initialiser", null, () -> new Codec());
        while (!inInitialiser)
            Thread.sleep(1);
        start("user", null, () -> new Codec());

        for (int i = args.length > 0 ? Integer.parseInt(args[0]) : 0; i > 0; i--)
            start("extra-" + i, waiting, () -> steady(never));
        System.out.println("ready");
        never.acquireUninterruptibly();
    }
}
