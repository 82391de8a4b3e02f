// Stuck HOW STATUS: ends with that status, but a thread or a shutdown hook waits for ever.
import java.io.*;
import java.util.concurrent.Semaphore;

public class Stuck {
    static Writer out;
    static PrintWriter console;

    public static void main(String[] args) throws Exception {
        String how = args[0];
        Thread waiter = new Thread(() -> new Semaphore(0).acquireUninterruptibly());

        out = new BufferedWriter(new FileWriter("out.txt"));
        out.write("result\n");
        if (!how.equals("unflushed"))
            out.flush();
        if (how.equals("printed")) {
            console = new PrintWriter(System.out);
            console.print("result");
        }
        if (how.equals("return") || how.equals("throw"))
            waiter.start();
        else
            Runtime.getRuntime().addShutdownHook(waiter);
        if (how.equals("thread")) {
            new Thread(() -> System.exit(Integer.parseInt(args[1]))).start();
            while (!waiter.isAlive())
                Thread.sleep(10);
            return;
        }
        if (how.startsWith("throw"))
            throw new IllegalStateException("no result");
        if (!how.equals("return") && !how.equals("handler"))
            System.exit(Integer.parseInt(args[1]));
    }
}
