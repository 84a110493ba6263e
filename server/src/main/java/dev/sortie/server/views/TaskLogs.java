package dev.sortie.server.views;

import dev.sortie.backend.Launch;
import dev.sortie.backend.Logs;
import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.LogChunk;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.CacheEntry;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.model.state.TaskState;
import dev.sortie.server.access.Accounts;
import dev.sortie.server.runs.Run;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Finds and reads tasks' logs. */
public final class TaskLogs {
    public static final int MAX_CHUNK = 1 << 20;

    private final TaskViews tasks;
    private final Store store;
    private final Accounts accounts;

    public TaskLogs(TaskViews tasks, Store store, Accounts accounts) {
        this.accounts = accounts;
        this.tasks = tasks;
        this.store = store;
    }

    /** Part of the log of an attempt, counted from 1, or of the latest if that is 0. */
    public LogChunk read(Run run, TaskId task, int number, long offset) throws IOException {
        // The state is read first: a log that was complete by then can't have grown unseen.
        TaskState state = tasks.state(run, task);
        if (state == TaskState.CACHED) {
            Hash log = store.tasks()
                    .get(run.id(), task)
                    .map(TaskRecord::result)
                    .map(Result::cache)
                    .map(CacheEntry::log)
                    .orElse(null);
            return new LogChunk(
                    log == null ? new byte[0] : Logs.read(store.blobs().path(log), offset, MAX_CHUNK, List.of(), false),
                    0,
                    true,
                    true);
        }
        List<Attempt> attempts = tasks.attempts(run, task);
        int chosen = number == 0 ? attempts.size() : number;
        if (chosen == 0) {
            return new LogChunk(new byte[0], 0, state.ended(), state.ended());
        }
        if (chosen > attempts.size()) {
            throw SortieException.notFound(
                    task + " has had " + Quantities.count(attempts.size(), "attempt") + ", not " + chosen);
        }
        Attempt attempt = attempts.get(chosen - 1);
        boolean complete = !attempt.phase().current();
        byte[] bytes = Logs.read(
                file(attempt),
                offset,
                MAX_CHUNK,
                complete
                        ? run.secrets()
                        : Stream.concat(
                                        run.secrets().stream(),
                                        Stream.ofNullable(
                                                accounts.variables(attempt).get(Launch.TOKEN)))
                                .toList(),
                !complete);
        return new LogChunk(bytes, chosen, complete, state.ended() && chosen == attempts.size());
    }

    String end(Run run, TaskId task, int lines) throws IOException {
        List<Attempt> attempts = tasks.attempts(run, task);
        if (attempts.isEmpty()) {
            return "";
        }
        String end = String.join("\n", Logs.tail(file(attempts.get(attempts.size() - 1)), lines));
        for (String secret : run.secrets()) {
            end = secret.isBlank() ? end : end.replace(secret, "*".repeat(secret.length()));
        }
        return end;
    }

    private Path file(Attempt attempt) throws IOException {
        return attempt.phase().ended()
                ? store.files().readableLog(attempt.id())
                : store.files().log(attempt.id());
    }
}
