package dev.sortie.client;

import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.RunView;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Keeps following a run through an outage. While the server waits for its database or bucket, so does this. A team server
 * that restarts or can't be reached is given ten minutes; the user's own is started again, or has been stopped on purpose.
 */
public final class ReconnectPolicy {
    private static final Duration PAUSE = Duration.ofMillis(250);

    private final RunId run;
    private final Duration limit;
    private final Consumer<String> waiting;

    /** {@code waiting} is told the cause once per outage. */
    public ReconnectPolicy(RunView run, Consumer<String> waiting) {
        this(run.id(), run.remote(), waiting);
    }

    /** For whatever {@code sortie wait} takes. */
    public ReconnectPolicy(RunId id, boolean teamServer, Consumer<String> waiting) {
        this(id, Duration.ofMinutes(teamServer ? 10 : 0), waiting);
    }

    ReconnectPolicy(RunId run, Duration limit, Consumer<String> waiting) {
        this.run = run;
        this.limit = limit;
        this.waiting = waiting;
    }

    /** Makes a request that is safe to repeat. */
    public <T> T outlast(Supplier<T> request) {
        long since = System.nanoTime();
        for (boolean told = false; ; told = true) {
            try {
                return request.get();
            } catch (SortieException e) {
                boolean serverWaits = e.detail() == SortieException.Detail.OUTAGE;
                if (!serverWaits && (e.code() != SortieException.Code.UNAVAILABLE || limit.isZero())) {
                    throw e;
                }
                if (serverWaits || !told) {
                    since = System.nanoTime();
                }
                if (Thread.currentThread().isInterrupted()
                        || (told && !serverWaits && System.nanoTime() - since > limit.toNanos())) {
                    throw new SortieException(
                            e.code(),
                            e.getMessage() + "; nothing is lost, and 'sortie wait " + run + "' goes on from here",
                            e);
                }
                if (!told) {
                    waiting.accept(e.getMessage());
                }
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
    }
}
