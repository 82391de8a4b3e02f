import java.nio.file.Path;
import org.example.inbox.Inbox;

public class Job {
    public static void main(String[] args) throws Exception {
        System.out.println(Inbox.next(Path.of("inbox")).get());
    }
}
