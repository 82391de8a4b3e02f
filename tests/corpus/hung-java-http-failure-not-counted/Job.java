import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CountDownLatch;

public class Job {
    static final HttpClient CLIENT = HttpClient.newHttpClient();

    static void fetchAll() throws InterruptedException {
        CountDownLatch left = new CountDownLatch(3);
        for (int index = 0; index < 3; index++) {
            URI uri = URI.create("http://127.0.0.1:8471/" + index);
            CLIENT.sendAsync(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString())
                .thenAccept(reply -> {
                    if (reply.statusCode() == 200)
                        left.countDown();
                });
        }
        left.await();
    }

    public static void main(String[] arguments) throws Exception {
        URI.create("http://127.0.0.1:8471/index").toURL().openConnection().getHeaderFields();
        fetchAll();
    }
}
