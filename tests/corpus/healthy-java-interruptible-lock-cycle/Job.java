import java.util.concurrent.locks.ReentrantLock;

public class Job {
    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void transfer(ReentrantLock from, ReentrantLock to) {
        from.lock();
        try {
            nap(500);
            to.lockInterruptibly();
            to.unlock();
        } catch (Exception e) {
            System.out.println("rolled back");
        } finally {
            from.unlock();
        }
    }

    public static void main(String[] args) {
        ReentrantLock a = new ReentrantLock(), b = new ReentrantLock();
        Thread debit = new Thread(() -> transfer(a, b), "debit");
        debit.start();
        new Thread(() -> transfer(b, a), "credit").start();
        new Thread(() -> {
            for (int tick = 0; debit.isAlive(); tick++, nap(500)) {
                System.out.println("waiting");
                if (tick == 16)
                    debit.interrupt();
            }
        }).start();
    }
}
