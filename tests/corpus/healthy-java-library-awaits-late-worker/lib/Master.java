package org.example.master;

import java.net.*;
import java.util.concurrent.*;

public class Master {
    public static Future<Socket> firstWorker(int port) throws Exception {
        var listener = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
        listener.setSoTimeout(1000);
        var task = new FutureTask<>(() -> {
            for (;;) {
                try {
                    return listener.accept();
                } catch (SocketTimeoutException e) {
                    System.out.println("no worker has registered");
                }
            }
        });
        new Thread(task, "master").start();
        return task;
    }
}
