import java.util.LongSummaryStatistics;
import java.util.concurrent.*;

public class Job {
    public static void main(String[] args) throws Exception {
        var samples = new LongSummaryStatistics();
        var left = new CountDownLatch(55);
        var scheduler = Executors.newSingleThreadScheduledExecutor();
        scheduler.scheduleAtFixedRate(() -> {
            samples.accept(Runtime.getRuntime().freeMemory());
            left.countDown();
        }, 1, 1, TimeUnit.SECONDS);
        left.await();
        scheduler.shutdown();
        System.out.println(samples);
    }
}
