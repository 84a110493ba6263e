package dev.sortie.pools.vm;

import dev.sortie.model.AttemptId;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Launch;
import dev.sortie.runner.Driver;
import dev.sortie.runner.ExecutionEnvironment;
import dev.sortie.runner.JournalRecord;
import dev.sortie.runner.TrackedRunnerAttempt;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.remote.SavedArchive;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** The back end of a machine that is gone. An attempt ends as what the machine saved says, or else with the machine. */
final class TerminatedMachineBackend extends Driver {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Things can only be collected from there. */
    private record Saved(SavedResults saved) implements Workspaces, ExecutionEnvironment {
        @Override
        public Map<AttemptId, Collected> collect(List<Launch> launches, Function<Launch, Wanted> wanted)
                throws IOException {
            return saved.archive().orElseThrow().collect(launches, wanted);
        }

        @Override
        public boolean remote() {
            return true;
        }

        @Override
        public Place place(Launch launch) {
            throw new IllegalStateException("nothing starts on a machine that is gone");
        }

        @Override
        public Map<AttemptId, String> stage(List<Launch> launches, Predicate<Launch> wanted) throws IOException {
            throw new IOException("its machine is gone");
        }

        @Override
        public CompletableFuture<?> prepare(Launch launch) {
            return CompletableFuture.failedFuture(new IOException("its machine is gone"));
        }

        @Override
        public Command command(Launch launch, Place place) {
            throw new IllegalStateException("nothing starts on a machine that is gone");
        }

        @Override
        public void prepareClaims(List<Launch> launches) {}

        @Override
        public void follow(List<Launch> running) {}

        @Override
        public void release(List<Released> attempts) {}

        @Override
        public void tidy() {}
    }

    private final SavedResults saved;
    private final Failure fate;
    private long failedAt = System.nanoTime() - RETRY_NANOS;

    TerminatedMachineBackend(Settings settings, SavedResults saved, Failure fate, Consumer<List<Observation>> reports) {
        super(settings, new Saved(saved), new Saved(saved), reports);
        this.saved = saved;
        this.fate = fate;
    }

    @Override
    protected void added(TrackedRunnerAttempt attempt) {
        if (attempt.stage == TrackedRunnerAttempt.Stage.STAGING) {
            finish(attempt, new Observation.Withdrawn(attempt.launch.id()));
        }
    }

    @Override
    protected void talk() {
        if (open().isEmpty() || System.nanoTime() - failedAt < RETRY_NANOS) {
            return;
        }
        try {
            List<String> journal = saved.archive().map(SavedArchive::journal).orElse(List.of());
            answered();
            journal.stream().flatMap(it -> JournalRecord.parse(it).stream()).forEach(record -> {
                TrackedRunnerAttempt attempt = tracked.get(record.attempt());
                if (attempt != null && attempt.withRunner()) {
                    take(attempt, record);
                }
            });
            for (TrackedRunnerAttempt attempt : open()) {
                boolean neverStarted = !journal.isEmpty() && attempt.startedAt == 0 && fate.kind() == Failure.Kind.LOST;
                finish(attempt, neverStarted ? new Observation.Withdrawn(attempt.launch.id()) : ended(attempt));
            }
        } catch (IOException e) {
            failedAt = System.nanoTime();
            cannotAsk(new IOException("it is gone, and what it may have saved can't be read: " + e.getMessage(), e));
            open().stream()
                    .filter(it -> it.wish == TrackedRunnerAttempt.Wish.STOP)
                    .forEach(it -> finish(it, ended(it)));
        }
    }

    private List<TrackedRunnerAttempt> open() {
        return tracked.values().stream()
                .filter(TrackedRunnerAttempt::withRunner)
                .toList();
    }

    private Observation ended(TrackedRunnerAttempt attempt) {
        return new Observation.Ended(attempt.launch.id(), Result.failed(settings.node(), fate), Integer.MAX_VALUE);
    }

    @Override
    protected long restMillis() {
        return 1000;
    }

    @Override
    protected void wished(TrackedRunnerAttempt attempt) {}

    @Override
    protected void released(TrackedRunnerAttempt attempt) {}

    @Override
    protected void leave() {}
}
