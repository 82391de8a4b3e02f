package org.example.client;

import java.util.concurrent.*;

public class Client {
    public Client() {
        Thread heartbeat = new Thread(() -> {
            try {
                for (;; Thread.sleep(1000))
                    System.out.println("session alive");
            } catch (InterruptedException e) {
            }
        }, "heartbeat");
        heartbeat.setDaemon(true);
        heartbeat.start();
    }

    public Future<String> retryAfter(int seconds) {
        var reply = new CompletableFuture<String>();
        CompletableFuture.delayedExecutor(seconds, TimeUnit.SECONDS).execute(() -> reply.complete("accepted"));
        return reply;
    }
}
