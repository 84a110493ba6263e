package dev.sortie.runner;

import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Seat;
import dev.sortie.pool.Launch;
import org.jspecify.annotations.Nullable;

/** What a {@link Driver} knows of an attempt, from its first order to its release. */
public final class TrackedRunnerAttempt {
    /** How far the attempt has got. It only moves forward. */
    public enum Stage {
        STAGING,
        OFFERED,
        RUNNING,
        COLLECTING,
        REPORTED
    }

    /** What the scheduler wants of it. */
    public enum Wish {
        RUN,
        WITHDRAW,
        STOP
    }

    public final Launch launch;
    public Stage stage;
    public volatile Wish wish = Wish.RUN;
    /** Where it runs. */
    public String node;
    /** Whether it waits for its image, or for room on the disk. */
    public boolean preparing;
    /** Why it failed, where the driver knows better than the journal. */
    public @Nullable Failure verdict;
    /** How the log shows that the scheduler of its batch job has signalled its processes, if it can. */
    public @Nullable SignalNotice signalNotice;

    /** Until when, by {@link System#nanoTime}, a missing output may be one that a shared disk has yet to show. */
    public long patientUntil = System.nanoTime();

    public long startedAt;

    /** Negative if it has no seat. */
    final int slot;

    boolean passAsked;

    /** Whether it is known to have ended without writing metrics. */
    boolean noMetrics;

    long stagingMillis;
    int group;

    @Nullable
    Observation lastReport;

    TrackedRunnerAttempt(Launch launch, Stage stage, String node) {
        Seat seat = launch.attempt().seat();
        this.launch = launch;
        this.slot = seat == null ? -1 : seat.slot();
        this.stage = stage;
        this.node = node;
        this.startedAt = launch.attempt().startedAt();
    }

    /** Whether the runner may hold it. */
    public boolean withRunner() {
        return stage == Stage.OFFERED || stage == Stage.RUNNING;
    }

    public boolean needsAsking() {
        return (wish == Wish.STOP && withRunner()) || (wish == Wish.WITHDRAW && stage == Stage.OFFERED);
    }
}
