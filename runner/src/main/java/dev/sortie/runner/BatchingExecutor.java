package dev.sortie.runner;

import dev.sortie.model.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Work that threads take from a queue, as many items at a time as have gathered there. */
final class BatchingExecutor<T> implements AutoCloseable {
    private final BlockingQueue<T> queue = new LinkedBlockingQueue<>();
    private final ExecutorService threads;
    private final int size;
    private final Consumer<List<T>> work;

    BatchingExecutor(String name, int threads, int size, Consumer<List<T>> work) {
        this.threads = Threads.pool(name, threads);
        this.size = size;
        this.work = work;
    }

    /** After the close, items are dropped: the next server finds their attempts. */
    synchronized void addAll(List<T> items) {
        queue.addAll(items);
        for (int i = 0; i < items.size() && !threads.isShutdown(); i += size) {
            threads.execute(() -> {
                var batch = new ArrayList<T>();
                if (queue.drainTo(batch, size) > 0) {
                    work.accept(batch);
                }
            });
        }
    }

    /** Items that wait for each other anyway. They share their batches with no others, and each group gets its turn. */
    synchronized void addGroups(Collection<List<T>> groups) {
        int longest = groups.stream().mapToInt(List::size).max().orElse(0);
        for (int from = 0; from < longest && !threads.isShutdown(); from += size) {
            for (List<T> group : groups) {
                if (from < group.size()) {
                    List<T> batch = group.subList(from, Math.min(group.size(), from + size));
                    threads.execute(() -> work.accept(batch));
                }
            }
        }
    }

    @Override
    public void close() throws InterruptedException {
        synchronized (this) {
            threads.shutdown();
        }
        threads.awaitTermination(3, TimeUnit.SECONDS);
    }
}
