package dev.sortie.model;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Predicate;

/** Named daemon threads, and work shared out among them. */
public final class Threads {
    private static final int MOST_MAPPERS =
            Math.min(16, 2 * Runtime.getRuntime().availableProcessors());
    private static final int IDLE_SECONDS = 3;
    private static final ExecutorService HELPERS = Executors.newCachedThreadPool(named("helper"));

    private Threads() {}

    public static ThreadFactory named(String name) {
        return work -> {
            var thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    /**
     * Up to {@code size} threads that take work in order. They end when there has been none for a few seconds, so each of
     * many hosts can have such a pool.
     */
    public static ExecutorService pool(String name, int size) {
        var pool = new ThreadPoolExecutor(
                size, size, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), named(name));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Runs the jobs on an executor and returns their results in order. The first failure is thrown as it is. */
    public static <T> List<T> all(ExecutorService executor, List<Callable<T>> jobs) throws IOException {
        var results = new ArrayList<T>();
        for (Future<T> job : jobs.stream().map(executor::submit).toList()) {
            results.add(result(job));
        }
        return results;
    }

    /** Work on a file, or the like. */
    public interface Mapping<T, R> {
        R of(T item) throws IOException;
    }

    /**
     * Maps items on a few threads, the caller's among them, and keeps their order. A failure ends the work early, and that
     * of the first item is thrown.
     */
    public static <T, R> List<R> map(List<T> items, Mapping<T, R> mapping) throws IOException {
        var outcomes = new AtomicReferenceArray<Future<R>>(items.size());
        var next = new AtomicInteger();
        Runnable share = () -> {
            for (int i = next.getAndIncrement(); i < items.size(); i = next.getAndIncrement()) {
                try {
                    outcomes.set(i, CompletableFuture.completedFuture(mapping.of(items.get(i))));
                } catch (IOException | RuntimeException e) {
                    outcomes.set(i, CompletableFuture.failedFuture(e));
                    next.set(items.size());
                }
            }
        };
        var others = new ArrayList<Future<?>>();
        while (others.size() + 1 < Math.min(items.size(), MOST_MAPPERS)) {
            others.add(HELPERS.submit(share));
        }
        share.run();
        for (Future<?> other : others) {
            result(other);
        }
        var results = new ArrayList<R>(items.size());
        for (int i = 0; i < items.size(); i++) {
            results.add(result(outcomes.get(i)));
        }
        return results;
    }

    /** The items that pass a test, which is made as in {@link #map}. */
    public static <T> List<T> filter(List<T> items, Predicate<T> test) {
        try {
            Iterator<Boolean> passed = map(items, test::test).iterator();
            var kept = new ArrayList<T>();
            for (T item : items) {
                if (passed.next()) {
                    kept.add(item);
                }
            }
            return kept;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a short job beside the caller's own. */
    public static <T> Future<T> inBackground(Callable<T> job) {
        return HELPERS.submit(job);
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
