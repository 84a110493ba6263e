package dev.sortie.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Delivery;
import dev.sortie.files.Disk;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.api.TaskView;
import dev.sortie.model.plan.Origin;
import dev.sortie.model.state.TaskState;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** Fetches a run's outputs and results table. */
public final class Pull {

    /** What was fetched, and where to. {@code conflicts} are outputs put beside a file edited since submission. */
    public record Pulled(RunId id, String to, int tasks, int files, List<String> conflicts) {}

    /** A run after {@link #complete}, with the outputs that this put beside an edited file. */
    public record Completed(RunView run, boolean delivered, List<String> conflicts) {}

    /** The name that a failed task's log is given. */
    private static final String LOG = "sortie.log";

    private interface Sink {
        void take(TaskView task) throws IOException;
    }

    private final SortieClient client;
    private final RunView run;

    /** Whether it is the caller's run. The folders that anyone else's names are never written to. */
    private final boolean own;

    private final List<TaskId> fetched = new ArrayList<>();
    private final List<String> conflicts = new ArrayList<>();
    private int files;

    public Pull(SortieClient client, RunView run) {
        this.client = client;
        this.run = run;
        own = run.user().equals(client.me().name());
    }

    /** Whether an ended run's outputs are where they belong. A team server's are fetched first, if they are the caller's. */
    public static Completed complete(SortieClient client, RunView ended) {
        Pull pull = ended.remote() ? new Pull(client, ended) : null;
        if (pull == null || !pull.own) {
            return new Completed(ended, pull != null || ended.undelivered() == 0, List.of());
        }
        List<String> conflicts = pull.toFolder(null).conflicts();
        RunView now = client.run(ended.id().text());
        return new Completed(now, now.undelivered() == 0, conflicts);
    }

    private Path out(@Nullable Path other) {
        return other != null
                ? other.toAbsolutePath()
                : own
                        ? Path.of(run.out())
                        : Path.of(Origin.RESULTS_FOLDER, run.id().text()).toAbsolutePath();
    }

    /** Into a results folder or, given null, to where the run delivers. */
    public Pulled toFolder(@Nullable Path other) {
        Path out = out(other);
        var delivery = new Delivery(run.id(), run.snapshotAt(), client::download, (file, stat) -> false);
        try {
            Delivery.makeResultsFolder(out);
            forEachTask(task -> {
                if (other == null && own && task.inPlace()) {
                    return;
                }
                Path folder = other == null && own && task.returnFolder() != null
                        ? Path.of(run.folder(), task.returnFolder())
                        : out.resolve(task.resultPath());
                for (Delivery.Placed placed : delivery.deliver(task.saved(), folder)) {
                    files++;
                    if (placed.outcome() == Delivery.Outcome.BESIDE) {
                        conflicts.add(placed.file().toString());
                    }
                }
            });
            Disk.publish(out.resolve("results.csv"), 0, this::copyTable);
        } catch (IOException | UncheckedIOException e) {
            throw SortieException.badInput(Disk.describe(e, out));
        }
        return done(out);
    }

    /** The logs of the failed tasks, with what they left of their outputs, into {@code failed} in a results folder. */
    public Pulled failed(@Nullable Path other) {
        Path out = out(other);
        var delivery = new Delivery(run.id(), Instant.now(), client::download, (file, stat) -> false);
        List<TaskView> tasks = client.tasks(run.id(), TaskQuery.of(null, TaskState.FAILED));
        try {
            Delivery.makeResultsFolder(out);
            for (TaskView task : tasks) {
                Path folder =
                        Disk.folder(out.resolve("failed").resolve(task.task().toString()));
                files += 1 + delivery.deliver(new Tree(task.outputs()), folder).size();
                Disk.publish(folder.resolve(LOG), 0, to -> copyLog(task.task(), to));
            }
        } catch (IOException | UncheckedIOException e) {
            throw SortieException.badInput(Disk.describe(e, out));
        }
        return new Pulled(run.id(), out.resolve("failed").toString(), tasks.size(), files, List.of());
    }

    private void copyLog(TaskId task, OutputStream out) throws IOException {
        for (long offset = 0; ; ) {
            byte[] bytes = client.log(run.id(), task, 0, offset).bytes();
            if (bytes.length == 0) {
                return;
            }
            out.write(bytes);
            offset += bytes.length;
        }
    }

    /** Into {@code RUN.zip} in a folder. The archive appears only when it is whole. */
    public Pulled toZip(Path to, boolean withCode, List<Path> extras) {
        Path file = (to.toString().endsWith(".zip") ? to : to.resolve(run.id() + ".zip")).toAbsolutePath();
        try {
            Disk.folder(Disk.parent(file));
            // The tasks are listed first, so that none counts as delivered which the archive lacks.
            forEachTask(task -> files += task.saved().hashes().size());
            try (InputStream in = client.resultsZip(run.id(), withCode)) {
                Disk.publish(file, 0, extras.isEmpty() ? in::transferTo : out -> extend(in, extras, out));
            }
        } catch (IOException | UncheckedIOException e) {
            throw SortieException.badInput(Disk.describe(e, file));
        }
        return done(file);
    }

    private void extend(InputStream archive, List<Path> extras, OutputStream out) throws IOException {
        var from = new ZipInputStream(new BufferedInputStream(archive), UTF_8);
        var zip = new ZipOutputStream(new BufferedOutputStream(out, 1 << 16), UTF_8);
        for (ZipEntry entry = from.getNextEntry(); entry != null; entry = from.getNextEntry()) {
            zip.putNextEntry(new ZipEntry(entry.getName()));
            from.transferTo(zip);
        }
        // A reply that was cut between two entries fails only when it is read to its end.
        archive.transferTo(OutputStream.nullOutputStream());
        for (Path extra : extras) {
            zip.putNextEntry(new ZipEntry(run.id() + "/" + extra.getFileName()));
            Files.copy(extra, zip);
        }
        zip.finish();
        zip.flush();
    }

    /** The listing is read to its end first, since a slow download would make the server give up on it. */
    private void forEachTask(Sink sink) throws IOException {
        var withOutputs = new ArrayList<TaskView>();
        client.tasks(run.id(), TaskQuery.of(null, TaskState.SUCCEEDED), task -> {
            if (!task.outputs().isEmpty()) {
                withOutputs.add(task);
            }
        });
        for (TaskView task : withOutputs) {
            sink.take(task);
            fetched.add(task.task());
        }
    }

    private void copyTable(OutputStream out) throws IOException {
        try (InputStream in = client.resultsCsv(run.id(), TaskQuery.ALL)) {
            in.transferTo(out);
        }
    }

    private Pulled done(Path to) {
        if (own) {
            client.delivered(run.id(), fetched);
        }
        return new Pulled(run.id(), to.toString(), fetched.size(), files, conflicts);
    }
}
