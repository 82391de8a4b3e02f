public class Job {
    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                main.join(8000);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "drain"));
        System.exit(0);
    }
}
