import org.example.tailer.Tailer;

public class Job {
    public static void main(String[] args) throws Exception {
        System.out.println(Tailer.nextLine("instrument.log").get());
    }
}
