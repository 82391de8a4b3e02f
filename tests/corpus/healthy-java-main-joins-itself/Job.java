public class Job {
    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        new Thread(() -> {
            for (int step = 0; step < 40; step++) {
                System.out.println("step " + step);
                nap(200);
            }
            System.exit(0);
        }).start();
        Thread.currentThread().join();
    }
}
