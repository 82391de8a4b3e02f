import java.util.concurrent.CountDownLatch;

public class Job {
    public static void main(String[] arguments) throws Exception {
        new CountDownLatch(1).await();
    }
}
