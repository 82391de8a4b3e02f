import java.util.concurrent.*;

public class Job {
    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        CountDownLatch finished = new CountDownLatch(12);
        for (int i = 0; i < 12; i++) {
            pool.submit(() -> {
                Thread.sleep(1000);
                finished.countDown();
                return null;
            });
        }
        while (!finished.await(1, TimeUnit.SECONDS))
            System.out.println("waiting for " + finished.getCount() + " sheets");
        pool.shutdown();
    }
}
