import org.example.master.Master;

public class Job {
    public static void main(String[] args) throws Exception {
        Master.firstWorker(7077).get().close();
    }
}
