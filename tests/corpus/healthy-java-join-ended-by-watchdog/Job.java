public class Job {
    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static synchronized void save() {
    }

    static synchronized void close() throws InterruptedException {
        Thread saver = new Thread(Job::save, "saver");
        saver.start();
        saver.join();
    }

    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        Thread monitor = new Thread(() -> {
            nap(8000);
            main.interrupt();
        });
        monitor.setDaemon(true);
        monitor.start();
        try {
            close();
        } catch (InterruptedException e) {
            System.out.println("gave up on the saver");
        }
    }
}
