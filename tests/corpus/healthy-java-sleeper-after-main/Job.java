// main has returned, and a non-daemon thread sleeps for 12 s.
public class Job {
    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        new Thread(() -> nap(12000), "uploader").start();
    }
}
