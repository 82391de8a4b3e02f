import java.util.concurrent.*;

public class Job {
    static synchronized int load() {
        return 42;
    }

    static synchronized void refresh(Future<Integer> loaded, ScheduledExecutorService pool) {
        pool.execute((Runnable) loaded);
        try {
            System.out.println(loaded.get());
        } catch (Exception e) {
            System.out.println("not loaded");
        }
    }

    public static void main(String[] args) {
        ScheduledExecutorService pool = Executors.newScheduledThreadPool(2);
        Future<Integer> loaded = new FutureTask<>(Job::load);
        pool.schedule(() -> loaded.cancel(false), 8, TimeUnit.SECONDS);
        refresh(loaded, pool);
        pool.shutdown();
    }
}
