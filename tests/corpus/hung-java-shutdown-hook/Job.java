// System.exit runs a hook that waits for a permit which nobody releases.
import java.util.concurrent.Semaphore;

public class Job {
    public static void main(String[] args) throws Exception {
        Semaphore flushed = new Semaphore(0);
        Runtime.getRuntime().addShutdownHook(new Thread(flushed::acquireUninterruptibly, "flusher"));
        System.exit(0);
    }
}
