package dev.sortie.runner;

import dev.sortie.files.Disk;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Phase;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Launch;
import dev.sortie.pool.tracker.AttemptTracker;
import dev.sortie.pool.tracker.TrackedAttempt.Stage;
import dev.sortie.pool.tracker.TrackedAttempt.Wish;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the back ends that use the runner share: they stage workspaces, take the journal's records and collect outputs in
 * the same way, and differ in how orders reach a slot.
 */
public abstract class RunnerBackend extends AttemptTracker<RunnerAttempt> {
    private static final Duration CLOSE_LIMIT = Duration.ofSeconds(20);
    private static final long FOLLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

    /** Who the node is, how long its tasks get between TERM and KILL, and how long its runner may be frozen. */
    public record Settings(String pool, String node, LongSupplier graceSeconds, Supplier<Duration> lostAfter) {}

    protected final Settings settings;
    protected final Workspaces workspaces;
    protected final ExecutionEnvironment execution;

    /** Attempts whose workspace is ready, and that have yet to be offered. */
    protected final List<RunnerAttempt> staged = new ArrayList<>();

    private final WorkspaceTransfers files;
    private long followedAt = System.nanoTime();

    protected RunnerBackend(
            Settings settings,
            Workspaces workspaces,
            ExecutionEnvironment execution,
            Consumer<List<Observation>> reports) {
        super(settings.pool(), settings.node(), CLOSE_LIMIT, reports);
        this.settings = settings;
        this.workspaces = workspaces;
        this.execution = execution;
        files = new WorkspaceTransfers(
                settings.node(), workspaces, execution, this::post, new WorkspaceTransfers.Listener() {
                    @Override
                    public void staged(RunnerAttempt attempt) {
                        staged.add(attempt);
                    }

                    @Override
                    public void ended(RunnerAttempt attempt, Result result, long busyMillis) {
                        reportEnded(attempt, result, busyMillis);
                    }

                    @Override
                    public void withdrawn(RunnerAttempt attempt) {
                        reportWithdrawn(attempt);
                    }

                    @Override
                    public void unfit(@Nullable String reason) {
                        reportUnfit(reason);
                    }
                });
    }

    @Override
    protected final RunnerAttempt newAttempt(Launch launch, boolean adopted) {
        return new RunnerAttempt(launch, adopted, settings.node());
    }

    @Override
    protected final String describe(Exception failure) {
        return failure instanceof IOException cause && (cause instanceof FileSystemException || Disk.isFull(cause))
                ? Disk.describe(cause, "its runner")
                : String.valueOf(failure.getMessage());
    }

    @Override
    protected void onWish(RunnerAttempt attempt) {
        if (attempt.stage() == Stage.STAGING && attempt.preparing) {
            reportWithdrawn(attempt);
        }
    }

    @Override
    protected void onReleased(RunnerAttempt attempt, Phase end) {
        files.release(attempt, end);
    }

    @Override
    protected final void beforePoll() {
        files.flush();
    }

    /** What is staged but unwanted, or can't be offered now, was never sent, so it is free to go elsewhere. */
    @Override
    protected final void afterPoll() {
        files.flush();
        staged.stream()
                .filter(it -> it.stage() == Stage.STAGING && (silent() || it.wish() != Wish.RUN))
                .forEach(this::reportWithdrawn);
        staged.removeIf(it -> it.stage() != Stage.STAGING);
    }

    @Override
    protected final void onHeard() {
        files.recover();
    }

    @Override
    protected final void onClose() throws IOException, InterruptedException {
        try (files) {
            disconnect();
        }
    }

    /** Lets go of the runner, whose attempts go on. */
    protected abstract void disconnect() throws IOException, InterruptedException;

    protected final void stage(RunnerAttempt attempt) {
        files.stage(attempt);
    }

    /** Brings the server's copies of the logs up to date, if that is due. */
    protected final void followLogs(Supplier<List<RunnerAttempt>> running) {
        if (System.nanoTime() - followedAt >= FOLLOW_NANOS) {
            followedAt = System.nanoTime();
            files.follow(running.get().stream().map(it -> it.launch).toList());
        }
    }

    /** Acts on what the journal says of an outstanding attempt. */
    protected final void applyRecord(RunnerAttempt attempt, JournalRecord record) {
        switch (record.kind()) {
            case STARTED -> {
                attempt.group = record.number();
                reportStarted(attempt, record.millis());
            }
            case RUNNING -> {
                attempt.group = record.number();
                reportStarted(attempt, record.millis());
                // Copying its files is no part of the task's duration.
                attempt.startedAt = record.millis();
            }
            case WITHDRAWN, PASSED -> {
                if (attempt.stage() == Stage.OFFERED) {
                    reportWithdrawn(attempt);
                }
            }
            case ENDED, LOST -> {
                // Only a seat is worth freeing before the outputs are in.
                markExited(
                        attempt,
                        attempt.slot >= 0 && (attempt.launch.spec().data().hasOutputs() || workspaces.remote()));
                files.collect(attempt, record);
            }
        }
    }
}
