package org.example.inbox;

import java.nio.file.*;
import java.util.concurrent.*;

public class Inbox {
    public static Future<Object> next(Path folder) throws Exception {
        WatchService service = folder.getFileSystem().newWatchService();
        Files.createDirectories(folder).register(service, StandardWatchEventKinds.ENTRY_CREATE);
        var task = new FutureTask<Object>(() -> {
            WatchKey key;
            do
                key = service.poll(500, TimeUnit.MILLISECONDS);
            while (key == null);
            return key.pollEvents().get(0).context();
        });
        new Thread(task, "inbox").start();
        return task;
    }
}
