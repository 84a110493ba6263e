package dev.sortie.server.delivery;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Delivery;
import dev.sortie.files.Disk;
import dev.sortie.files.Stat;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Origin;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.server.remote.Storages;
import dev.sortie.server.runs.Run;
import dev.sortie.store.DeliveryStore.DeliveredFile;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Brings tasks' outputs to their folders and storages, and records that. One task that can't be delivered holds no other up. */
final class RunDelivery {
    private final Run run;
    private final Store store;
    private final Storages storages;
    private final Path out;
    private final Delivery delivery;

    private final Queue<TaskId> done = new ConcurrentLinkedQueue<>();
    private final Map<Path, DeliveredFile> files = new ConcurrentHashMap<>();
    private @Nullable String problem;
    private int problemAt = Integer.MAX_VALUE;
    private volatile boolean storageAway;

    RunDelivery(Run run, Store store, Storages storages) {
        this.run = run;
        this.store = store;
        this.storages = storages;
        Origin origin = run.plan().origin();
        out = Path.of(origin.out());
        delivery = new Delivery(
                run.id(),
                origin.takenAt(),
                hash -> Files.newInputStream(store.blobs().path(hash)),
                (file, stat) -> store.deliveries().isAsDelivered(file, stat.stamp()));
    }

    void deliver(List<TaskRecord> batch) throws IOException {
        storageAway = false;
        for (List<TaskRecord> step : grouped(batch, it -> it.id().step())) {
            // Another step may have written the same files, which must be on record as Sortie's own first.
            if (!files.isEmpty()) {
                record();
            }
            // Folders are written side by side, but a storage is asked one thing at a time.
            boolean publishes =
                    step.stream().anyMatch(it -> run.graph().job(it.id()).publish() != null);
            Threads.map(List.copyOf(grouped(step, it -> publishes ? out : folder(it.id()))), tasks -> {
                tasks.forEach(this::deliver);
                return tasks;
            });
        }
        record();
    }

    /** Why the task of the lowest number could not be delivered, so that each try gives the same reason. */
    synchronized Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    void publish(TaskRecord task) {
        String address = run.graph().job(task.id()).publish();
        if (address != null) {
            storages.publish(
                    address,
                    saved(task).under(run.id() + "/" + run.graph().resultPath(task.id())),
                    store.blobs()::path,
                    run);
        }
    }

    private void deliver(TaskRecord task) {
        if (storageAway) {
            return;
        }
        store.database().requireLead();
        boolean returns = run.graph().returnFolder(task.id()).isPresent();
        Path folder = folder(task.id());
        try {
            if (!returns) {
                Delivery.makeResultsFolder(out);
            }
            for (Delivery.Placed placed : delivery.deliver(saved(task), folder)) {
                boolean beside = placed.outcome() == Delivery.Outcome.BESIDE;
                if (beside || returns) {
                    String stamp = Stat.of(placed.file()).map(Stat::stamp).orElse("");
                    files.put(placed.file(), new DeliveredFile(placed.file(), stamp, beside));
                }
            }
            publish(task);
            done.add(task.id());
        } catch (SortieException e) {
            failed(task, String.valueOf(e.getMessage()));
            if (e.code() == SortieException.Code.UNAVAILABLE) {
                // Each further task would wait for it in vain.
                storageAway = true;
            }
        } catch (IOException e) {
            failed(task, Disk.describe(e, folder));
        }
    }

    private synchronized void failed(TaskRecord task, String why) {
        if (task.id().number() < problemAt) {
            problemAt = task.id().number();
            problem = why;
        }
    }

    private void record() {
        store.deliveries().delivered(run.id(), List.copyOf(done), List.copyOf(files.values()));
        done.clear();
        files.clear();
    }

    private Path folder(TaskId task) {
        return run.graph()
                .returnFolder(task)
                .map(it -> Path.of(run.plan().origin().folder(), it).normalize())
                .orElseGet(() -> out.resolve(run.graph().resultPath(task)));
    }

    private Tree saved(TaskRecord task) {
        return run.graph().task(task.id()).saved(requireNonNull(task.result()).outputs());
    }

    private static Collection<List<TaskRecord>> grouped(List<TaskRecord> tasks, Function<TaskRecord, ?> key) {
        return tasks.stream()
                .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()))
                .values();
    }
}
