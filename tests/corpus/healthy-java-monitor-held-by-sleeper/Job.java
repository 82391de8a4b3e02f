// main waits to enter a monitor whose owner sleeps for 12 s.
import java.util.concurrent.Semaphore;

public class Job {
    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Semaphore held = new Semaphore(0);
        new Thread(() -> {
            synchronized (Job.class) {
                held.release();
                nap(12000);
            }
        }).start();
        held.acquire();
        synchronized (Job.class) {
            System.out.println("entered");
        }
    }
}
