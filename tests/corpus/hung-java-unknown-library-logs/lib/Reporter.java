package org.example.reporter;

public class Reporter extends Thread {
    public Reporter() {
        super("reporter");
        setDaemon(true);
    }

    @Override
    public void run() {
        try {
            for (;; Thread.sleep(1000))
                System.out.println(Runtime.getRuntime().freeMemory());
        } catch (InterruptedException e) {
        }
    }
}
