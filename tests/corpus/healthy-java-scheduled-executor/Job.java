// main waits without timeout for a task that is scheduled in 12 s.
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

public class Job {
    public static void main(String[] args) throws Exception {
        var timer = Executors.newScheduledThreadPool(2);
        System.out.println(timer.schedule(() -> 42, 12, TimeUnit.SECONDS).get());
        timer.shutdown();
    }
}
