package dev.sortie.server.runs;

import java.util.concurrent.TimeUnit;

/** Wakes the requests that wait for a run, whenever one may have finished. */
public final class RunNotifier {
    private long count;
    private boolean stopped;

    public synchronized void signal() {
        count++;
        notifyAll();
    }

    /** Ends all waits, now and from here on. */
    public synchronized void stop() {
        stopped = true;
        signal();
    }

    synchronized boolean stopped() {
        return stopped;
    }

    synchronized long count() {
        return count;
    }

    synchronized void awaitAfter(long seen, long deadlineNanos) throws InterruptedException {
        while (count == seen && !stopped && deadlineNanos - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
        }
    }
}
