package dev.sortie.runner;

import dev.sortie.files.Disk;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Threads;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Observation;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Launch;
import dev.sortie.runner.TrackedRunnerAttempt.Stage;
import dev.sortie.runner.TrackedRunnerAttempt.Wish;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of a back end that is the same wherever the runner is: one thread owns the bookkeeping and talks to the
 * runner, while staging and collecting happen on others.
 */
public abstract class Driver implements Backend {
    private static final Logger LOG = LoggerFactory.getLogger(Driver.class);
    private static final long FOLLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

    /** Who the node is, how long its tasks get between TERM and KILL, and how long its runner may be frozen. */
    public record Settings(String pool, String node, LongSupplier graceSeconds, Supplier<Duration> lostAfter) {}

    protected final Settings settings;
    protected final Workspaces workspaces;
    protected final ExecutionEnvironment execution;
    protected final Map<String, TrackedRunnerAttempt> tracked = new LinkedHashMap<>();
    /** Attempts whose workspace is ready, and that have yet to be offered. */
    protected final List<TrackedRunnerAttempt> staged = new ArrayList<>();

    private final Consumer<List<Observation>> reports;
    private final FileWork files;
    private final Thread thread;
    private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
    private final List<Runnable> ordered = new ArrayList<>();
    private final List<Observation> unreported = new ArrayList<>();
    private volatile boolean closing;
    private boolean begun;
    private boolean silent;
    private long followedAt = System.nanoTime();

    protected Driver(
            Settings settings,
            Workspaces workspaces,
            ExecutionEnvironment execution,
            Consumer<List<Observation>> reports) {
        this.settings = settings;
        this.workspaces = workspaces;
        this.execution = execution;
        this.reports = reports;
        files = new FileWork(settings.node(), workspaces, execution, inbox::add, new FileWork.Listener() {
            @Override
            public void staged(TrackedRunnerAttempt attempt) {
                staged.add(attempt);
            }

            @Override
            public void finished(TrackedRunnerAttempt attempt, Observation last) {
                finish(attempt, last);
            }

            @Override
            public void unfit(@Nullable String reason) {
                unreported.add(new Observation.Unfit(settings.pool(), settings.node(), reason));
            }
        });
        thread = Threads.named("node-" + settings.node()).newThread(this::serve);
    }

    /** A new attempt, to {@link #stage} now or later; or an adopted one, which counts as offered. */
    protected abstract void added(TrackedRunnerAttempt attempt);

    /** The scheduler has asked for an attempt back, or for its end. */
    protected abstract void wished(TrackedRunnerAttempt attempt);

    /** An attempt is no longer tracked. */
    protected abstract void released(TrackedRunnerAttempt attempt);

    /** How long the thread may rest if nothing happens. */
    protected abstract long restMillis();

    /** Does all that is due with the runner. Whatever fails here, no attempt is taken to have ended. */
    protected abstract void talk();

    /** The thread's last act. */
    protected abstract void leave() throws IOException;

    @Override
    public final void start(Launch launch) {
        ordered.add(() -> track(launch, Stage.STAGING));
    }

    @Override
    public final void adopt(Launch launch) {
        ordered.add(() -> track(launch, Stage.OFFERED));
    }

    @Override
    public final void withdraw(AttemptId id) {
        ordered.add(() -> wish(tracked.get(id.toString()), Wish.WITHDRAW));
    }

    @Override
    public final void stop(AttemptId id) {
        ordered.add(() -> wish(tracked.get(id.toString()), Wish.STOP));
    }

    @Override
    public final void release(Attempt attempt) {
        ordered.add(() -> {
            TrackedRunnerAttempt known = tracked.remove(attempt.id().toString());
            if (known != null) {
                files.release(known.launch, attempt.phase());
                released(known);
            }
        });
    }

    @Override
    public final void flush() {
        if (!ordered.isEmpty()) {
            List<Runnable> batch = List.copyOf(ordered);
            ordered.clear();
            inbox.add(() -> batch.forEach(Runnable::run));
        }
        if (!begun) {
            begun = true;
            thread.start();
        }
    }

    @Override
    public final void close() {
        closing = true;
        inbox.add(() -> {});
        try {
            thread.join(TimeUnit.SECONDS.toMillis(20));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Has the thread do something. Any thread may call this. */
    protected final void post(Runnable work) {
        inbox.add(work);
    }

    protected final boolean silent() {
        return silent;
    }

    protected final void cannotAsk(IOException failure) {
        String reason = failure instanceof FileSystemException || Disk.isFull(failure)
                ? Disk.describe(failure, "its runner")
                : String.valueOf(failure.getMessage());
        if (!silent) {
            LOG.warn("Node {} is silent: {}", settings.node(), reason);
        }
        silent = true;
        unreported.add(new Observation.Silent(settings.pool(), settings.node(), reason));
    }

    protected final void answered() {
        if (silent) {
            silent = false;
            files.recover();
            unreported.add(new Observation.Heard(settings.pool(), settings.node()));
        }
    }

    protected final void stage(TrackedRunnerAttempt attempt) {
        files.stage(attempt);
    }

    /** Brings the server's copies of the logs up to date, if that is due. */
    protected final void follow(Supplier<List<TrackedRunnerAttempt>> running) {
        if (System.nanoTime() - followedAt >= FOLLOW_NANOS) {
            followedAt = System.nanoTime();
            files.follow(running.get().stream().map(it -> it.launch).toList());
        }
    }

    protected final void wish(@Nullable TrackedRunnerAttempt attempt, Wish wish) {
        if (attempt == null) {
            return;
        }
        if (attempt.wish.compareTo(wish) < 0) {
            attempt.wish = wish;
            if (attempt.stage == Stage.STAGING && attempt.preparing) {
                finish(attempt, new Observation.Withdrawn(attempt.launch.id()));
            }
        }
        wished(attempt);
    }

    /** Acts on what the journal says of an attempt that the runner may hold. */
    protected final void take(TrackedRunnerAttempt attempt, JournalRecord record) {
        AttemptId id = attempt.launch.id();
        switch (record.kind()) {
            case STARTED -> {
                attempt.stage = Stage.RUNNING;
                attempt.startedAt = record.millis();
                attempt.group = record.number();
                tell(attempt, new Observation.Started(id, attempt.node, record.millis()));
            }
            case WITHDRAWN, PASSED -> {
                if (attempt.stage == Stage.OFFERED) {
                    finish(attempt, new Observation.Withdrawn(id));
                }
            }
            case ENDED, LOST -> {
                attempt.stage = Stage.COLLECTING;
                // Only a seat is worth freeing before the outputs are in.
                if (attempt.slot >= 0
                        && (!attempt.launch.spec().data().outputs().isEmpty() || workspaces.remote())) {
                    tell(attempt, new Observation.Exited(id));
                }
                files.collect(attempt, record);
            }
        }
    }

    protected final void finish(TrackedRunnerAttempt attempt, Observation last) {
        attempt.stage = Stage.REPORTED;
        tell(attempt, last);
    }

    private void track(Launch launch, Stage stage) {
        var attempt = new TrackedRunnerAttempt(launch, stage, settings.node());
        TrackedRunnerAttempt known = tracked.putIfAbsent(launch.id().toString(), attempt);
        if (known == null) {
            added(attempt);
        } else if (known.lastReport != null) {
            unreported.add(known.lastReport);
        }
    }

    private void serve() {
        try (files) {
            for (boolean last = false; !last; ) {
                Runnable first = inbox.poll(restMillis(), TimeUnit.MILLISECONDS);
                last = closing;
                var batch = new ArrayList<Runnable>(first == null ? List.of() : List.of(first));
                inbox.drainTo(batch);
                batch.forEach(Runnable::run);
                files.flush();
                talk();
                files.flush();
                giveBackStaged();
                if (!unreported.isEmpty()) {
                    reports.accept(List.copyOf(unreported));
                    unreported.clear();
                }
            }
            leave();
        } catch (IOException | InterruptedException e) {
            LOG.warn("Could not tidy up on {}: {}", settings.node(), e.toString());
        }
    }

    /** What is staged but unwanted, or can't be offered now, was never sent, so it is free to go elsewhere. */
    private void giveBackStaged() {
        staged.stream()
                .filter(it -> it.stage == Stage.STAGING && (silent || it.wish != Wish.RUN))
                .forEach(it -> finish(it, new Observation.Withdrawn(it.launch.id())));
        staged.removeIf(it -> it.stage != Stage.STAGING);
    }

    private void tell(TrackedRunnerAttempt attempt, Observation observation) {
        attempt.lastReport = observation;
        unreported.add(observation);
    }
}
