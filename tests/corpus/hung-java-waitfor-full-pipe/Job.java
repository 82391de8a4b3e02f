// Process.waitFor comes before the read of a pipe that the child has filled.
public class Job {
    public static void main(String[] args) throws Exception {
        Process child = new ProcessBuilder("seq", "1000000").start();
        child.waitFor();
        child.getInputStream().transferTo(System.out);
    }
}
