import org.apache.http.client.methods.*;
import org.apache.http.impl.client.*;

public class Job {
    static void keep(CloseableHttpResponse response, long milliseconds) {
        try (response) {
            Thread.sleep(milliseconds);
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] arguments) throws Exception {
        CloseableHttpClient client = HttpClients.createDefault();
        for (int image = 0; image < 3; image++) {
            CloseableHttpResponse response = client.execute(new HttpGet("http://127.0.0.1:8471/" + image));
            long milliseconds = image < 2 ? 12000 : 0;
            new Thread(() -> keep(response, milliseconds)).start();
        }
    }
}
