import org.example.client.Client;

public class Job {
    public static void main(String[] args) throws Exception {
        System.out.println(new Client().retryAfter(55).get());
    }
}
