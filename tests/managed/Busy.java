// Contends for locks in a fixed order while it makes garbage and threads. With an argument, it
// instead prints each name on its standard input that is no method's.
import java.util.*;
import java.util.concurrent.locks.ReentrantLock;

public class Busy {
    static final ReentrantLock outer = new ReentrantLock();
    static final Object[] accounts = { new Object(), new Object(), new Object() };
    static volatile Object kept;

    static List<String> allocate(int depth) {
        List<String> list = depth == 0 ? new ArrayList<>() : allocate(depth - 1);
        for (int i = 0; i < 50; i++)
            list.add("item " + i);
        return list;
    }

    static void transfer(int from) {
        synchronized (accounts[from]) {
            synchronized (accounts[from + 1]) {
                kept = allocate(8);
            }
        }
    }

    static void work(int from) {
        for (int turn = 0; turn < 3000; turn++) {
            transfer(from);
            outer.lock();
            transfer(1 - from);
            outer.unlock();
        }
    }

    static boolean exists(String name) {
        int dot = name.lastIndexOf('.');
        String method = name.substring(dot + 1);
        try {
            return Arrays.stream(Class.forName(name.substring(0, dot)).getDeclaredMethods())
                .anyMatch(each -> each.getName().equals(method)) || method.matches("<(cl)?init>");
        } catch (ClassNotFoundException e) {
            return name.matches(".*(\\$\\$Lambda|LambdaForm\\$\\w+)\\.(\\w+|<init>)");
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            new Scanner(System.in).forEachRemaining(name -> System.out.print(exists(name) ? "" : name + "\n"));
            return;
        }
        System.out.println("ready");
        for (;;) {
            Thread[] workers = new Thread[4];
            for (int i = 0; i < workers.length; i++) {
                int from = i % 2;
                workers[i] = new Thread(() -> work(from), "worker-" + i);
                workers[i].start();
            }
            for (Thread worker : workers)
                worker.join();
            System.gc();
        }
    }
}
