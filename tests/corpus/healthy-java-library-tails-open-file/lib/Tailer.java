package org.example.tailer;

import java.io.RandomAccessFile;
import java.util.concurrent.*;

public class Tailer {
    public static Future<String> nextLine(String path) throws Exception {
        var file = new RandomAccessFile(path, "rw");
        var task = new FutureTask<>(() -> {
            while (file.length() == 0)
                Thread.sleep(500);
            return file.readLine();
        });
        new Thread(task, "tailer").start();
        return task;
    }
}
