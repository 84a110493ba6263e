package dev.sortie.store.records;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.model.state.TaskState;
import dev.sortie.store.database.Database;
import dev.sortie.store.database.PagedRows;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads task records. The cache is an index over them: any successful task of a stored run can be reused. */
public final class TaskStore {
    static final String COLUMNS = "SELECT step, number, state, failures, losses, result, evictions FROM tasks ";
    private static final int PAGE = 500;

    private final Database database;

    public TaskStore(Database database) {
        this.database = database;
    }

    public Optional<TaskRecord> get(RunId run, TaskId task) {
        return query("WHERE run = ? AND step = ? AND number = ?", run.text(), task.step(), task.number()).stream()
                .findFirst();
    }

    /** A step's records in order, read a page at a time so that no transaction stays open while they are used. */
    public Stream<TaskRecord> ofStep(RunId run, String step) {
        return ofStep(run, step, 0);
    }

    /** The same after a task number. */
    public Stream<TaskRecord> ofStep(RunId run, String step, int after) {
        return pages(run, step, after, "");
    }

    public Stream<TaskRecord> withMetrics(RunId run, String step) {
        return pages(run, step, 0, "AND has_metrics");
    }

    public Stream<TaskRecord> failed(RunId run, String step) {
        return pages(run, step, 0, "AND state = 'FAILED'");
    }

    /**
     * Results of other runs under a cache key: those of the same task first, and then the newest. Tasks of one run never
     * stand in for each other.
     */
    public List<Result> cached(Hash key, Hash identity, RunId asking) {
        return results(
                "WHERE cache_key = ? AND run <> ? ORDER BY identity = ? DESC, ended_at DESC LIMIT 3",
                key.hex(),
                asking.text(),
                identity.hex());
    }

    /** Whether a team has run an experiment of this name before a sequence number. */
    public boolean ranBefore(String team, String name, long before) {
        return database.read(handle -> handle.select(
                                "SELECT 1 FROM runs WHERE team = ? AND name = ? AND sequence < ? LIMIT 1",
                                team,
                                name,
                                before)
                        .mapTo(int.class)
                        .findOne())
                .isPresent();
    }

    /** The last result of "the same task" among the runs before a sequence number. */
    public Optional<Result> predecessor(Hash identity, long before) {
        return results(
                        "JOIN runs ON runs.id = run WHERE identity = ? AND sequence < ? ORDER BY sequence DESC LIMIT 1",
                        identity.hex(),
                        before)
                .stream()
                .findFirst();
    }

    /** Passes on the result of every task of this run that has one. */
    public void forEachResult(RunId run, Consumer<Result> each) {
        database.scan(
                (row, context) -> Json.read(row.getString(1), Result.class),
                each,
                "SELECT result FROM tasks WHERE run = ? AND result IS NOT NULL",
                run.text());
    }

    static TaskRecord record(ResultSet row) throws SQLException {
        String result = row.getString(6);
        return new TaskRecord(
                new TaskId(row.getString(1), row.getInt(2)),
                TaskState.valueOf(row.getString(3)),
                row.getInt(4),
                row.getInt(5),
                row.getInt(7),
                result == null ? null : Json.read(result, Result.class));
    }

    private Stream<TaskRecord> pages(RunId run, String step, int after, String condition) {
        return PagedRows.of(
                PAGE,
                last -> query(
                        "WHERE run = ? AND step = ? AND number > ? " + condition + " ORDER BY number LIMIT " + PAGE,
                        run.text(),
                        step,
                        last == null ? after : last.id().number()));
    }

    private List<Result> results(String clause, Object... values) {
        return database.read(handle -> handle.select("SELECT result FROM tasks " + clause, values)
                .map((row, context) -> Json.read(row.getString(1), Result.class))
                .list());
    }

    private List<TaskRecord> query(String clause, Object... values) {
        return database.read(handle -> handle.select(COLUMNS + clause, values)
                .map((row, context) -> record(row))
                .list());
    }
}
