// Two threads take two ReentrantLocks in opposite orders.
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
        nap(1000);
        to.lock();
        to.unlock();
        from.unlock();
    }

    public static void main(String[] args) throws Exception {
        ReentrantLock a = new ReentrantLock(), b = new ReentrantLock();
        Thread debit = new Thread(() -> transfer(a, b), "debit");
        Thread credit = new Thread(() -> transfer(b, a), "credit");
        debit.start();
        credit.start();
        debit.join();
        credit.join();
    }
}
