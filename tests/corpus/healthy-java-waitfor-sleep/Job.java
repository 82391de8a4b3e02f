// Process.waitFor on a child that sleeps for 12 s.
public class Job {
    public static void main(String[] args) throws Exception {
        System.exit(new ProcessBuilder("sleep", "12").start().waitFor());
    }
}
