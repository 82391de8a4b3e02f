// Two threads enter two monitors in opposite orders. The JVM retries with timed waits.
public class Job {
    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void transfer(Object from, Object to) {
        synchronized (from) {
            nap(1000);
            synchronized (to) {
                System.out.println("moved");
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Object a = new Object(), b = new Object();
        Thread debit = new Thread(() -> transfer(a, b), "debit");
        Thread credit = new Thread(() -> transfer(b, a), "credit");
        debit.start();
        credit.start();
        debit.join();
        credit.join();
    }
}
