package dev.sortie.pools.orchestrator;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.state.Observation;
import dev.sortie.pool.Launch;
import dev.sortie.runner.TrackedRunnerAttempt;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What a {@link OrchestratorNode} knows of an attempt, from its first order to its release. Only its thread changes this. */
public class TrackedAttempt {
    public final Launch launch;

    /** Whether an earlier server may have submitted it. */
    public final boolean adopted;

    public volatile TrackedRunnerAttempt.Wish wish = TrackedRunnerAttempt.Wish.RUN;

    /** Whether the service may have it. */
    public boolean submitted;

    /** What the service calls it. */
    public @Nullable String outsideName;

    public String node;
    public long startedAt;

    /** Why it has not started. */
    public String waits = "it is being submitted";

    /** Why the last work on it failed. */
    @Nullable
    String trouble;

    boolean working;
    long notBefore = System.nanoTime();

    @Nullable
    Observation lastReport;

    protected TrackedAttempt(Launch launch, boolean adopted) {
        this.launch = launch;
        this.adopted = adopted;
        submitted = adopted;
        node = requireNonNullElse(launch.attempt().node(), launch.attempt().pool());
        startedAt = launch.attempt().startedAt();
    }

    public final String id() {
        return launch.id().toString();
    }

    public final boolean started() {
        return startedAt > 0;
    }

    public final boolean ended() {
        return lastReport != null && !(lastReport instanceof Observation.Started);
    }

    /** Whether nothing is being done for it, and the pause after a failure is over. */
    public final boolean free() {
        return !working && !ended() && System.nanoTime() - notBefore >= 0;
    }

    /** Whether it is to be stopped and the last work on it failed, so that its results are not worth waiting for. */
    public final boolean givenUp() {
        return wish == TrackedRunnerAttempt.Wish.STOP && trouble != null;
    }

    public final void pause(Duration time) {
        notBefore = System.nanoTime() + time.toNanos();
    }
}
