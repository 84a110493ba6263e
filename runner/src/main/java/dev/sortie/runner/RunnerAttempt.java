package dev.sortie.runner;

import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Seat;
import dev.sortie.pool.Launch;
import dev.sortie.pool.tracker.TrackedAttempt;
import org.jspecify.annotations.Nullable;

/** An attempt that goes to a slot of the runner, with what only that needs. */
public final class RunnerAttempt extends TrackedAttempt {
    /** Whether it waits for its image, for large files, or for room on the disk. */
    public boolean preparing;

    /** Why it failed, where the back end knows better than the journal. */
    public @Nullable Failure verdict;

    /** How the log shows that the scheduler of its batch job has signalled its processes, if it can. */
    public @Nullable SignalNotice signalNotice;

    /** Until when, by {@link System#nanoTime}, a missing output may be one that a shared disk has yet to show. */
    public long patientUntil = System.nanoTime();

    /** What its slot has to do to its workspace, once that is staged. */
    public Workspaces.Fill fill = Workspaces.Fill.NOTHING;

    /** Negative if it has no seat. */
    final int slot;

    boolean passAsked;

    /** Whether it is known to have ended without writing metrics. */
    boolean noMetrics;

    /** Whether its workspace holds changes that were not collected. */
    boolean leftFiles;

    long stagingMillis;
    int group;

    RunnerAttempt(Launch launch, boolean adopted, String node) {
        super(launch, adopted);
        Seat seat = launch.attempt().seat();
        this.slot = seat == null ? -1 : seat.slot();
        this.node = node;
    }
}
