package dev.sortie.store;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.CacheEntry;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.TaskRecord;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Commits the loop's batches. It keeps its statements prepared, since every task passes through here. */
public final class ChangeWriter implements AutoCloseable {
    private static final String PUT_RUN = """
            INSERT INTO runs (id, sequence, name, state, record) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET state = excluded.state, record = excluded.record, table_delivered = 0""";
    private static final String PUT_TASK = """
            INSERT OR REPLACE INTO tasks
                (run, step, number, state, failures, losses, result, has_metrics, undelivered, cache_key, identity, ended_at, evictions)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""";
    private static final String PUT_ATTEMPT = """
            INSERT INTO attempts (run, step, task, number, live, record) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (run, step, task, number) DO UPDATE SET live = excluded.live, record = excluded.record""";
    private static final String RESET_TASKS =
            "DELETE FROM tasks WHERE run = ? AND state NOT IN ('SUCCEEDED', 'CACHED')";

    private final Database database;
    private final BiPredicate<RunId, TaskId> delivers;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private @Nullable Connection connection;

    /** {@code delivers} tells whether a task's outputs have to be brought to the user's folder. */
    public ChangeWriter(Database database, BiPredicate<RunId, TaskId> delivers) {
        this.database = database;
        this.delivers = delivers;
    }

    /** Writes all of the changes to the disk, or none. After a failure the same batch may be tried again. */
    public void commit(List<Change> changes) throws SQLException {
        try {
            execute("BEGIN IMMEDIATE");
            var attempts = new LinkedHashMap<AttemptId, Attempt>();
            for (Change change : changes) {
                if (change instanceof Change.PutAttempt put) {
                    attempts.put(put.attempt().id(), put.attempt());
                } else if (change instanceof Change.PutTask put) {
                    putTask(put.run(), put.task());
                } else if (change instanceof Change.PutRun put) {
                    RunRecord run = put.run();
                    execute(
                            PUT_RUN,
                            run.id().text(),
                            run.sequence(),
                            run.name(),
                            run.state().name(),
                            Json.write(run));
                } else if (change instanceof Change.ResetTasks reset) {
                    execute(RESET_TASKS, reset.run().text());
                }
            }
            for (Attempt it : attempts.values()) {
                execute(
                        PUT_ATTEMPT,
                        it.id().run().text(),
                        it.task().step(),
                        it.task().number(),
                        it.id().number(),
                        !it.phase().ended(),
                        Json.write(it));
            }
            execute("COMMIT");
        } catch (SQLException e) {
            // Closing rolls back, whatever state the failure left the transaction in.
            close();
            throw e;
        }
    }

    private void putTask(RunId run, TaskRecord task) throws SQLException {
        Result result = task.result();
        CacheEntry cache = result != null && task.state().successful() ? result.cache() : null;
        execute(
                PUT_TASK,
                run.text(),
                task.id().step(),
                task.id().number(),
                task.state().name(),
                task.failures(),
                task.losses(),
                result == null ? null : Json.write(result),
                result != null && !result.metrics().isEmpty(),
                result != null
                        && task.state().successful()
                        && !result.outputs().isEmpty()
                        && delivers.test(run, task.id()),
                cache == null ? null : cache.key().hex(),
                cache == null ? null : cache.identity().hex(),
                result == null ? 0 : result.endedAt(),
                task.evictions());
    }

    private void execute(String sql, @Nullable Object... values) throws SQLException {
        if (connection == null) {
            connection = database.connect();
        }
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            statements.put(sql, statement);
        }
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        statement.executeUpdate();
    }

    @Override
    public void close() throws SQLException {
        Connection open = connection;
        connection = null;
        statements.clear();
        if (open != null) {
            open.close();
        }
    }
}
