package dev.sortie.pools.vm;

import dev.sortie.model.Quantities;
import dev.sortie.model.state.PoolLoad;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** When one machine is closed to new work, and when it is certain that none is left on it. */
final class DrainState {
    /** A new machine has to be shown to the scheduler before it can be used. */
    private static final long LEAST_WAIT_MILLIS = 5000;

    private @Nullable String why;
    private boolean drained;
    private boolean unused;
    private long usedAt;
    private long idleSince;

    /** Why it takes no more work, as a phrase that starts with "it". */
    synchronized Optional<String> why() {
        return Optional.ofNullable(why);
    }

    synchronized boolean drained() {
        return drained;
    }

    /** Whether it was closed for being idle, and this server never gave it a task. */
    synchronized boolean unused() {
        return unused;
    }

    /**
     * Takes the scheduler's state. Only a state that came after the closing counts, since a task may have been placed just
     * before that.
     *
     * @param use null if the scheduler has no such node
     * @param attempts whether its back end has any
     * @param ending a reason to close it now, or null
     */
    synchronized void update(
            PoolLoad.@Nullable Use use, boolean attempts, @Nullable String ending, Duration idle, long now) {
        boolean busy = attempts || (use != null && use.busy());
        drained = why != null && !busy && (use == null || use.closed());
        if (busy || idleSince == 0 || (use != null && use.usedAt() != usedAt)) {
            idleSince = now;
            usedAt = use == null ? usedAt : use.usedAt();
        }
        if (why == null && ending != null) {
            why = ending;
        } else if (why == null
                && !busy
                && now - idleSince >= Math.max(idle.toMillis(), usedAt == 0 ? LEAST_WAIT_MILLIS : 0)) {
            unused = usedAt == 0;
            why = "it was idle for " + Quantities.formatSeconds((double) idle.toSeconds());
        }
    }
}
