package dev.sortie.server.delivery;

import dev.sortie.files.Disk;
import dev.sortie.model.Outage;
import dev.sortie.model.RunId;
import dev.sortie.model.Threads;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.storage.Storages;
import dev.sortie.server.tasks.TaskViews;
import dev.sortie.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers each task's outputs as it ends, and the results table when its run does. What is delivered is recorded, so a
 * restart picks up where it left off; what can't be delivered stays in the store and is tried again. Each run has a
 * thread of its own, so that large outputs or a slow disk hold up no other.
 */
public final class Deliverer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Deliverer.class);

    private static final long RETRY_SECONDS = 5;
    private static final long GATHER_MILLIS = 100;
    private static final long OUTAGE_MILLIS = 250;

    private final Store store;
    private final LoadedRuns loadedRuns;
    private final TaskViews tasks;
    private final Storages storages;
    private final Runnable onProgress;
    private final Semaphore wake = new Semaphore(1);
    private final Semaphore hurry = new Semaphore(0);
    private final Map<RunId, String> problems = new ConcurrentHashMap<>();
    private final Thread thread = Threads.named("delivery").newThread(this::serve);
    private final ExecutorService workers = Executors.newCachedThreadPool(Threads.named("deliver"));
    /** The runs that a worker has, and whether each has had news since. */
    private final Map<RunId, Boolean> underWay = new ConcurrentHashMap<>();

    private final FolderLocks locks = new FolderLocks();
    private volatile boolean closing;
    private volatile boolean busy = true;
    private long retriedAt;

    public Deliverer(Store store, LoadedRuns loadedRuns, TaskViews tasks, Storages storages, Runnable onProgress) {
        this.storages = storages;
        this.store = store;
        this.loadedRuns = loadedRuns;
        this.tasks = tasks;
        this.onProgress = onProgress;
    }

    public void start() {
        thread.start();
    }

    /** Looks for work if a batch of changes could have made any. */
    public void committed(List<Change> changes) {
        for (Change change : changes) {
            if (change instanceof Change.PutRun
                    || (change instanceof Change.PutTask put
                            && put.task().result() != null
                            && !put.task().result().outputs().isEmpty())) {
                busy = true;
                wake.release();
            }
            if (change instanceof Change.PutRun) {
                hurry.release();
            }
        }
    }

    /** Why some of a run's outputs can't be delivered, if so. */
    public Optional<String> problem(RunId run) {
        return Optional.ofNullable(problems.get(run));
    }

    public boolean busy() {
        return busy || !underWay.isEmpty() || wake.availablePermits() > 0;
    }

    private void serve() {
        try {
            while (!closing) {
                if (wake.tryAcquire(RETRY_SECONDS, TimeUnit.SECONDS) || !problems.isEmpty()) {
                    wake.drainPermits();
                    try {
                        deliverAll();
                    } catch (Outage e) {
                        // No fault of any run, so none is shown as undeliverable.
                        Thread.sleep(OUTAGE_MILLIS);
                        wake.release();
                    }
                    busy = wake.availablePermits() > 0;
                    // Each round has its own queries and commit, so outputs gather for a moment, unless a run ends.
                    if (hurry.tryAcquire(GATHER_MILLIS, TimeUnit.MILLISECONDS)) {
                        hurry.drainPermits();
                    }
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void deliverAll() {
        boolean retry = System.nanoTime() - retriedAt > TimeUnit.SECONDS.toNanos(RETRY_SECONDS);
        retriedAt = retry ? System.nanoTime() : retriedAt;
        List<RunId> pending = store.deliveries().pendingRuns();
        problems.keySet().retainAll(pending);
        for (RunId id : pending) {
            RunRecord record = store.runs().get(id).orElse(null);
            boolean due = record != null
                    && !closing
                    && !(record.terms().remote() && store.deliveries().tableDelivered(id))
                    && (retry || !problems.containsKey(id));
            if (due && !underWay.merge(id, false, (before, now) -> true)) {
                workers.execute(() -> work(id));
            }
        }
    }

    private void work(RunId id) {
        boolean again = false;
        try {
            store.runs().get(id).ifPresent(this::deliver);
        } catch (Outage e) {
            // No fault of the run, so it is not shown as undeliverable.
            again = true;
        } finally {
            if (Boolean.TRUE.equals(underWay.remove(id)) || again) {
                wake.release();
                hurry.release(again ? 0 : 1);
            }
        }
    }

    private void deliver(RunRecord record) {
        RunId id = record.id();
        Optional<String> problem = Optional.empty();
        try {
            var delivery = new RunDelivery(record, loadedRuns.get(record), store, storages, locks, () -> closing);
            if (record.terms().remote()) {
                delivery.publish();
            } else {
                problem = delivery.deliver(tasks);
            }
        } catch (Outage e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            problem = Optional.of(Disk.describe(e, "the results of " + id));
        }
        if (problem.isEmpty()) {
            problems.remove(id);
        } else if (!closing && problems.put(id, problem.get()) == null) {
            LOG.warn("Outputs of {} can't be delivered: {}", id, problem.get());
        }
        if (record.state() != RunState.RUNNING) {
            onProgress.run();
        }
    }

    @Override
    public void close() throws InterruptedException {
        closing = true;
        wake.release();
        thread.join(TimeUnit.SECONDS.toMillis(10));
        workers.shutdown();
        workers.awaitTermination(10, TimeUnit.SECONDS);
    }
}
