import java.util.concurrent.CountDownLatch;
import org.example.reporter.Reporter;

public class Job {
    public static void main(String[] args) throws Exception {
        new Reporter().start();
        var left = new CountDownLatch(2);
        left.countDown();
        left.await();
    }
}
