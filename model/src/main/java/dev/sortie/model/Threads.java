package dev.sortie.model;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;

/** Makes the named daemon threads that executors run on. */
public final class Threads {
    private Threads() {}

    public static ThreadFactory named(String name) {
        return work -> {
            var thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    /** Runs the jobs on an executor and returns their results in order. The first failure is thrown as it is. */
    public static <T> List<T> all(ExecutorService executor, List<Callable<T>> jobs) throws IOException {
        var results = new ArrayList<T>();
        for (Future<T> job : jobs.stream().map(executor::submit).toList()) {
            results.add(result(job));
        }
        return results;
    }

    /** Waits for a job, and throws its failure as it is. */
    public static <T> T result(Future<T> job) throws IOException {
        try {
            return job.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof RuntimeException cause) {
                throw cause;
            }
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
        }
    }
}
