package dev.sortie.store;

import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.TaskRecord;
import java.nio.file.Path;
import java.util.List;

/** Records which outputs have reached the user's folders. */
public final class DeliveryStore {

    /**
     * A file that a delivery wrote.
     *
     * @param stamp its {@link Stat#stamp()} afterwards
     * @param beside whether it lies beside an edited file rather than in its place
     */
    public record DeliveredFile(Path path, String stamp, boolean beside) {}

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

    public void delivered(RunId run, List<TaskId> tasks, List<DeliveredFile> files) {
        database.write(handle -> {
            var done = handle.prepareBatch(
                    "UPDATE tasks SET undelivered = FALSE WHERE run = ? AND step = ? AND number = ?");
            tasks.forEach(task -> done.add(run.text(), task.step(), task.number()));
            done.execute();
            var written = handle.prepareBatch("""
                    INSERT INTO delivered_files (path, run, stamp, beside) VALUES (?, ?, ?, ?)
                    ON CONFLICT (path) DO UPDATE SET run = excluded.run, stamp = excluded.stamp, beside = excluded.beside""");
            files.forEach(file -> written.add(file.path().toString(), run.text(), file.stamp(), file.beside()));
            written.execute();
        });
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

    public boolean isAsDelivered(Path file, String stamp) {
        return number("SELECT count(*) FROM delivered_files WHERE path = ? AND stamp = ?", file.toString(), stamp) > 0;
    }

    /** The first outputs of a run that were put beside an edited file. */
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
