package dev.sortie.pool.tracker;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.state.Observation;
import dev.sortie.pool.Launch;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link AttemptTracker} knows of an attempt, from its first order to its release. A back end extends it with
 * the state that only it needs. Only the tracker's thread changes it, and other threads may read {@link #wish}.
 */
public class TrackedAttempt {
    /** How far the attempt has got. It only moves forward. */
    public enum Stage {
        /** Nothing that could run it has heard of it. */
        STAGING,
        OFFERED,
        RUNNING,
        /** Its processes are gone, and its outputs are on their way. */
        COLLECTING,
        /** The scheduler has been told of its end or withdrawal. */
        REPORTED
    }

    /** What the scheduler wants of it. A later constant overrides an earlier one, never the reverse. */
    public enum Wish {
        RUN,
        WITHDRAW,
        STOP
    }

    public final Launch launch;

    /** Whether an earlier server may have offered it. */
    public final boolean adopted;

    /** Where it runs. Until that is known, this names its pool. */
    public String node;

    /** In milliseconds since 1970, or 0 if it is not known to have started. */
    public long startedAt;

    /** What the system that runs it calls it. */
    public @Nullable String outsideName;

    /** Why it has not started, for a back end that explains each wait. */
    public String waits = "it is being submitted";

    @Nullable
    Observation lastReport;

    @Nullable
    String lastError;

    boolean working;

    private Stage stage;
    private boolean offered;
    private volatile Wish wish = Wish.RUN;
    private long pausedUntil = System.nanoTime();

    public TrackedAttempt(Launch launch, boolean adopted) {
        this.launch = launch;
        this.adopted = adopted;
        offered = adopted;
        stage = adopted ? Stage.OFFERED : Stage.STAGING;
        node = requireNonNullElse(launch.attempt().node(), launch.attempt().pool());
        startedAt = launch.attempt().startedAt();
    }

    /** Its id, as journals and outside systems spell it. */
    public final String id() {
        return launch.id().toString();
    }

    public final Stage stage() {
        return stage;
    }

    public final Wish wish() {
        return wish;
    }

    /** Call this before anything that could run the attempt hears of it. */
    public final void markOffered() {
        offered = true;
        advanceTo(Stage.OFFERED);
    }

    /** Whether it was ever offered, so that something may be left of it outside. */
    public final boolean wasOffered() {
        return offered;
    }

    /** Whether it has been offered, and is not known to have ended. */
    public final boolean outstanding() {
        return stage == Stage.OFFERED || stage == Stage.RUNNING;
    }

    /** Whether the back end has yet to stop it, or to find out if it can be withdrawn. */
    public final boolean wishPending() {
        return (wish == Wish.STOP && outstanding()) || (wish == Wish.WITHDRAW && stage == Stage.OFFERED);
    }

    public final boolean started() {
        return startedAt > 0;
    }

    public final boolean reported() {
        return stage == Stage.REPORTED;
    }

    /** Why the last {@linkplain AttemptTracker#inBackground background work} on it failed, if it did. */
    public final @Nullable String lastError() {
        return lastError;
    }

    /** Whether it is ready for more background work: none is under way, and its pause is over. */
    public final boolean ready() {
        return !working && !reported() && System.nanoTime() - pausedUntil >= 0;
    }

    /** Whether it is to be stopped and the last work on it failed, so that its results are not worth waiting for. */
    public final boolean givenUp() {
        return wish == Wish.STOP && lastError != null;
    }

    /** Keeps it from being {@link #ready} for a while. A new wish ends the pause. */
    public final void pause(Duration time) {
        pausedUntil = System.nanoTime() + time.toNanos();
    }

    final void advanceTo(Stage next) {
        if (stage.compareTo(next) < 0) {
            stage = next;
        }
    }

    final void want(Wish next) {
        if (wish.compareTo(next) < 0) {
            wish = next;
            pause(Duration.ZERO);
        }
    }
}
