package dev.sortie.server.delivery;

import dev.sortie.files.Delivery;
import dev.sortie.files.Disk;
import dev.sortie.model.Outage;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Threads;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.plan.Step;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.server.remote.Storages;
import dev.sortie.server.runs.LoadedRuns;
import dev.sortie.server.runs.Run;
import dev.sortie.server.views.ResultsCsv;
import dev.sortie.server.views.TaskViews;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers each task's outputs as it ends, and the results table when its run does. What is delivered is recorded, so a
 * restart picks up where it left off; what can't be delivered stays in the store and is tried again.
 */
public final class Deliverer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Deliverer.class);
    private static final int BATCH = 500;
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
        return busy;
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
            if (record == null
                    || (record.terms().remote() && store.deliveries().tableDelivered(id))
                    || closing
                    || (!retry && problems.containsKey(id))) {
                continue;
            }
            Optional<String> problem;
            try {
                problem = record.terms().remote()
                        ? publishAll(record, loadedRuns.get(record))
                        : deliver(record, loadedRuns.get(record));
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
    }

    private Optional<String> deliver(RunRecord record, Run run) throws IOException {
        var delivery = new RunDelivery(run, store, storages);
        for (var last = new TaskId("", 0); !closing; ) {
            List<TaskRecord> batch = store.deliveries().pending(run.id(), last, BATCH);
            if (batch.isEmpty()) {
                break;
            }
            delivery.deliver(batch);
            last = batch.get(batch.size() - 1).id();
        }
        if (record.state() != RunState.RUNNING
                && !closing
                && !store.deliveries().tableDelivered(run.id())) {
            store.database().requireLead();
            Path out = Path.of(run.plan().origin().out());
            Delivery.makeResultsFolder(out);
            Disk.publish(out.resolve("results.csv"), 0, ResultsCsv.of(run, TaskQuery.ALL, tasks));
            store.deliveries().markTableDelivered(record);
        }
        return delivery.problem();
    }

    /** The folders of a remote run are on its user's machine, so the server only publishes. */
    private Optional<String> publishAll(RunRecord record, Run run) {
        var delivery = new RunDelivery(run, store, storages);
        for (Step step : run.plan().steps().stream()
                .filter(it -> it.jobs().stream().anyMatch(job -> job.publish() != null))
                .toList()) {
            for (var last = new TaskId(step.name(), 0); !closing; ) {
                List<TaskRecord> batch = store.deliveries().pending(run.id(), last, BATCH).stream()
                        .filter(it -> it.id().step().equals(step.name()))
                        .toList();
                if (batch.isEmpty()) {
                    break;
                }
                for (TaskRecord task : batch) {
                    if (run.graph().job(task.id()).publish() != null) {
                        delivery.publish(task);
                        store.deliveries().delivered(run.id(), List.of(task.id()), List.of());
                    }
                    last = task.id();
                }
            }
        }
        if (record.state() != RunState.RUNNING && !closing) {
            store.deliveries().markTableDelivered(record);
        }
        return Optional.empty();
    }

    @Override
    public void close() throws InterruptedException {
        closing = true;
        wake.release();
        thread.join(TimeUnit.SECONDS.toMillis(10));
    }
}
