package dev.sortie.store.records;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.store.database.Database;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Records which outputs have reached the user's folders, and what they replaced there. */
public final class DeliveryStore {

    private record Written(String path, String stamp, long sequence) {}

    private static final int PATHS_AT_ONCE = 500;
    private static final String DELIVERED =
            "UPDATE tasks SET undelivered = FALSE WHERE run = ? AND step = ? AND number = ?";
    /** A later run that found the same file there has the better claim to it. */
    private static final String RECORD_FILE = """
            INSERT INTO delivered_files (path, run, stamp, beside) VALUES (?, ?, ?, ?)
            ON CONFLICT (path) DO UPDATE SET run = excluded.run, stamp = excluded.stamp, beside = excluded.beside
            WHERE delivered_files.stamp <> excluded.stamp
              OR (SELECT sequence FROM runs WHERE id = delivered_files.run) <= (SELECT sequence FROM runs WHERE id = excluded.run)""";

    private final Database database;
    private final String undelivered;

    public DeliveryStore(Database database) {
        this.database = database;
        undelivered = database.engine().using("tasks_undelivered") + "WHERE undelivered";
    }

    /** Runs with outputs to deliver, or that have ended and have no results table yet. */
    public List<RunId> pendingRuns() {
        return database.read(handle -> handle.select("SELECT run FROM tasks " + undelivered
                        + " UNION SELECT id FROM runs WHERE state <> 'RUNNING' AND NOT table_delivered")
                .map((row, context) -> new RunId(row.getString(1)))
                .list());
    }

    /** The next undelivered tasks after a given one. */
    public List<TaskRecord> pending(RunId run, TaskId after, int limit) {
        return database.read(handle -> handle.select(
                        TaskStore.COLUMNS + undelivered
                                + " AND run = ? AND (step, number) > (?, ?) ORDER BY step, number LIMIT ?",
                        run.text(),
                        after.step(),
                        after.number(),
                        limit)
                .map((row, context) -> TaskStore.record(row))
                .list());
    }

    public long undelivered(RunId run) {
        return number("SELECT count(*) FROM tasks " + undelivered + " AND run = ?", run.text());
    }

    public boolean tableDelivered(RunId run) {
        return number("SELECT count(*) FROM runs WHERE id = ? AND table_delivered", run.text()) > 0;
    }

    /** Records that a client has these tasks' outputs. */
    public void delivered(RunId run, List<TaskId> tasks) {
        database.write(handle -> {
            var done = handle.prepareBatch(DELIVERED);
            tasks.forEach(task -> done.add(run.text(), task.step(), task.number()));
            done.execute();
        });
    }

    /** Records that these results are delivered. A task that has run again since has another, which still has to be. */
    public void deliveredResults(RunId run, List<TaskRecord> tasks) {
        database.write(handle -> {
            var done = handle.prepareBatch(DELIVERED + " AND ended_at = ?");
            tasks.forEach(task -> done.add(
                    run.text(),
                    task.id().step(),
                    task.id().number(),
                    requireNonNull(task.result()).endedAt()));
            done.execute();
        });
    }

    /** Has the outputs of a step's successful tasks delivered once more. */
    public void deliverAgain(RunId run, String step) {
        database.write(handle -> handle.execute(
                "UPDATE tasks SET undelivered = TRUE WHERE run = ? AND step = ? AND state IN ('SUCCEEDED', 'CACHED')",
                run.text(),
                step));
    }

    /** Where a run's results went in place of its results folder, if a later run had taken that. */
    public Optional<String> deliveredTo(RunId run) {
        return database.read(handle -> handle.select(
                        "SELECT delivered_to FROM runs WHERE id = ? AND delivered_to IS NOT NULL", run.text())
                .mapTo(String.class)
                .findOne());
    }

    public void deliverTo(RunId run, String folder) {
        database.write(handle -> handle.execute("UPDATE runs SET delivered_to = ? WHERE id = ?", folder, run.text()));
    }

    public void recordFiles(RunId run, List<DeliveredFile> files) {
        database.write(handle -> {
            var written = handle.prepareBatch(RECORD_FILE);
            files.forEach(file -> written.add(file.path(), run.text(), file.stamp(), file.beside()));
            written.execute();
        });
    }

    /** By path, which of a user's runs delivered those of these files that are still as it left them. */
    public Map<String, DeliveredFile.Author> authors(RunRecord asking, List<DeliveredFile> files) {
        var authors = new HashMap<String, DeliveredFile.Author>();
        for (int from = 0; from < files.size(); from += PATHS_AT_ONCE) {
            var stamps = new HashMap<String, String>();
            files.subList(from, Math.min(files.size(), from + PATHS_AT_ONCE))
                    .forEach(it -> stamps.put(it.path(), it.stamp()));
            database.scan(
                    (row, context) -> new Written(row.getString(1), row.getString(2), row.getLong(3)),
                    it -> {
                        if (it.stamp().equals(stamps.get(it.path()))) {
                            authors.put(
                                    it.path(),
                                    it.sequence() == asking.sequence()
                                            ? DeliveredFile.Author.THIS_RUN
                                            : it.sequence() < asking.sequence()
                                                    ? DeliveredFile.Author.EARLIER_RUN
                                                    : DeliveredFile.Author.LATER_RUN);
                        }
                    },
                    "SELECT path, stamp, sequence FROM delivered_files JOIN runs ON runs.id = run WHERE submitter = ? AND path IN ("
                            + Grants.places(stamps.keySet()) + ")",
                    Stream.concat(Stream.of(asking.terms().owner().user()), stamps.keySet().stream())
                            .toArray());
        }
        return authors;
    }

    /** Records files that are about to be replaced. Their content must be in the file store, under a lease. */
    public void keepReplaced(RunId run, List<ReplacedFile> files) {
        long now = System.currentTimeMillis();
        database.write(handle -> {
            var kept = handle.prepareBatch(
                    "INSERT INTO replaced_files (run, path, version, kept_at, record) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING");
            files.forEach(file -> kept.add(
                    run.text(),
                    file.path(),
                    Hash.ofParts(List.of(String.valueOf(file.hash()), String.valueOf(file.link())))
                            .hex(),
                    now,
                    Json.write(file)));
            kept.execute();
        });
    }

    /** By path, and for each path oldest first. */
    public List<ReplacedFile> replaced(RunId run) {
        return database.read(handle -> handle.select(
                        "SELECT record FROM replaced_files WHERE run = ? ORDER BY path, kept_at", run.text())
                .map((row, context) -> Json.read(row.getString(1), ReplacedFile.class))
                .list());
    }

    public long replacedCount(RunId run) {
        return number("SELECT count(*) FROM replaced_files WHERE run = ?", run.text());
    }

    /** Records that the results table is written, unless the run has been retried since it was read. */
    public void markTableDelivered(RunRecord run) {
        String id = run.id().text();
        database.write(handle -> handle.select("SELECT record FROM runs WHERE id = ?", id)
                .mapTo(String.class)
                .findOne()
                .filter(stored -> Json.read(stored, RunRecord.class).endedAt() == run.endedAt())
                .ifPresent(stored -> handle.execute(
                        "UPDATE runs SET table_delivered = TRUE WHERE id = ? AND record = ?", id, stored)));
    }

    /** The first outputs of a run that were put beside something else. */
    public List<String> conflicts(RunId run) {
        return database.read(handle -> handle.select(
                        "SELECT path FROM delivered_files WHERE run = ? AND beside = TRUE LIMIT 100", run.text())
                .mapTo(String.class)
                .list());
    }

    private long number(String sql, Object... values) {
        return database.read(
                handle -> handle.select(sql, values).mapTo(long.class).one());
    }
}
