package dev.sortie.server.tasks;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.Curves;
import dev.sortie.model.api.LogChunk;
import dev.sortie.model.api.LogMatches;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.CacheEntry;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.model.state.TaskState;
import dev.sortie.pool.Launch;
import dev.sortie.runner.logs.Logs;
import dev.sortie.server.access.Accounts;
import dev.sortie.server.launch.ResumedAttempts;
import dev.sortie.server.launch.Run;
import dev.sortie.store.Store;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

    /** Where an attempt's log and metrics are, if anywhere, and what must not be shown of them. */
    record Source(
            @Nullable Path log,
            @Nullable Path metrics,
            List<String> secrets,
            int attempt,
            boolean complete,
            boolean last) {
        byte[] read(long offset, int length) throws IOException {
            return log == null ? new byte[0] : Logs.read(log, offset, length, secrets, !complete);
        }
    }

    /** Part of the log of an attempt, counted from 1, or of the latest if that is 0. A length of 0 is the most there is. */
    public LogChunk read(Run run, TaskId task, int number, long offset, int length) throws IOException {
        Source source = source(run, task, number);
        byte[] bytes = source.read(offset, length == 0 ? MAX_CHUNK : Math.min(length, MAX_CHUNK));
        return new LogChunk(
                bytes,
                source.attempt(),
                source.complete(),
                source.last(),
                source.log() == null ? 0 : source.log().toFile().length());
    }

    /** A whole log, as long as it is now. */
    public void copy(Run run, TaskId task, int number, OutputStream out) throws IOException {
        Source source = source(run, task, number);
        long size = source.log() == null ? 0 : source.log().toFile().length();
        for (long offset = 0; offset < size; offset += MAX_CHUNK) {
            out.write(source.read(offset, (int) Math.min(MAX_CHUNK, size - offset)));
        }
    }

    public LogMatches search(Run run, TaskId task, int number, long offset, String text) throws IOException {
        return LogSearch.of(source(run, task, number), offset, text);
    }

    public Curves curves(Run run, TaskId task) throws IOException {
        TaskSpec spec = run.graph().spec(task);
        Source last = source(run, task, 0);
        var reader = new CurveReader(last.secrets());
        if (last.attempt() > 0) {
            var resumed =
                    new ResumedAttempts(store, spec, tasks.attempts(run, task).get(last.attempt() - 1));
            List<Path> metrics = resumed.metrics();
            List<Path> logs = resumed.logs();
            for (int i = 0; i < metrics.size(); i++) {
                reader.read(metrics.get(i), logs.isEmpty() ? null : logs.get(i));
            }
        }
        if (last.metrics() != null) {
            reader.read(last.metrics(), spec.reporting().logMetrics() ? last.log() : null);
        }
        return reader.curves();
    }

    private Source source(Run run, TaskId task, int number) throws IOException {
        // The state is read first: a log that was complete by then can't have grown unseen.
        TaskState state = tasks.state(run, task);
        if (state == TaskState.CACHED) {
            Optional<CacheEntry> entry =
                    store.tasks().get(run.id(), task).map(TaskRecord::result).map(Result::cache);
            return new Source(
                    entry.map(CacheEntry::log).map(store.blobs()::path).orElse(null),
                    entry.map(CacheEntry::metrics).map(store.blobs()::path).orElse(null),
                    List.of(),
                    0,
                    true,
                    true);
        }
        List<Attempt> attempts = tasks.attempts(run, task);
        int chosen = number == 0 ? attempts.size() : number;
        if (chosen == 0) {
            return new Source(null, null, List.of(), 0, state.ended(), state.ended());
        }
        if (chosen > attempts.size()) {
            throw SortieException.notFound(
                    task + " has had " + Quantities.count(attempts.size(), "attempt") + ", not " + chosen);
        }
        Attempt attempt = attempts.get(chosen - 1);
        boolean complete = !attempt.phase().current();
        return new Source(
                file(attempt),
                attempt.phase().ended()
                        ? store.files().readableMetrics(attempt.id())
                        : store.files().metrics(attempt.id()),
                complete
                        ? run.secrets()
                        : Stream.concat(
                                        run.secrets().stream(),
                                        Stream.ofNullable(accounts.variables(
                                                        attempt, run.graph().spec(task))
                                                .get(Launch.TOKEN)))
                                .toList(),
                chosen,
                complete,
                state.ended() && chosen == attempts.size());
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
