package dev.sortie.pools.vm;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Tree;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Launch;
import dev.sortie.pool.tracker.TrackedAttempt.Wish;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The back end of one machine for all its life. It remembers its orders, and hands them on when the machine goes. */
final class MachineBackend implements Backend {
    private static final class Known {
        final Launch launch;
        Wish wish = Wish.RUN;
        boolean ended;

        @Nullable
        Observation end;

        Known(Launch launch) {
            this.launch = launch;
        }
    }

    private final Consumer<List<Observation>> reports;
    private final Map<AttemptId, Known> known = new LinkedHashMap<>();
    private final List<Observation.Ended> doubtful = new ArrayList<>();
    private @Nullable Backend inner;
    private Observation.@Nullable Silent silence;
    private int generation;
    private boolean spot;

    MachineBackend(Consumer<List<Observation>> reports) {
        this.reports = reports;
    }

    /**
     * Goes on with another back end, and returns the last one, to be closed. What that still reports is dropped.
     *
     * @param reclaimable whether a task's failure may be the first sign that the provider takes the machine back
     */
    synchronized Optional<Backend> switchTo(
            Function<Consumer<List<Observation>>, Backend> factory, boolean reclaimable) {
        Optional<Backend> last = Optional.ofNullable(inner);
        int own = ++generation;
        Backend next = factory.apply(seen -> take(own, seen));
        inner = next;
        spot = reclaimable;
        if (silence != null) {
            take(own, List.of(new Observation.Heard(silence.pool(), silence.node())));
        }
        known.forEach((id, it) -> {
            if (!it.ended) {
                next.adopt(it.launch);
                if (it.wish == Wish.STOP) {
                    next.stop(id);
                } else if (it.wish == Wish.WITHDRAW) {
                    next.withdraw(id);
                }
            }
        });
        if (!known.isEmpty()) {
            next.flush();
        }
        return last;
    }

    synchronized boolean busy() {
        return !known.isEmpty();
    }

    /** Whether the provider should be asked about the machine soon. */
    synchronized boolean needsProviderCheck() {
        return silence != null || !doubtful.isEmpty();
    }

    /** How many failures are held back until the provider has been asked. */
    synchronized int heldFailures() {
        return doubtful.size();
    }

    /** Reports the first of those, as they are or as an eviction. */
    synchronized void releaseHeldFailures(int count, @Nullable Failure eviction) {
        for (int i = 0; i < count; i++) {
            Observation.Ended held = doubtful.remove(0);
            Result was = held.result();
            Observation end = eviction == null
                    ? held
                    : new Observation.Ended(
                            held.id(),
                            new Result(
                                    was.node(),
                                    was.startedAt(),
                                    was.endedAt(),
                                    null,
                                    eviction,
                                    Tree.EMPTY,
                                    was.metrics(),
                                    null),
                            held.busyMillis());
            Optional.ofNullable(known.get(held.id())).ifPresent(it -> it.end = end);
            reports.accept(List.of(end));
        }
    }

    private synchronized void take(int from, List<Observation> all) {
        if (from == generation) {
            reports.accept(all.stream().filter(this::note).toList());
        }
    }

    /** False for what is held back. */
    private boolean note(Observation seen) {
        if (seen instanceof Observation.Silent || seen instanceof Observation.Heard) {
            silence = seen instanceof Observation.Silent silent ? silent : null;
        }
        Known attempt = seen instanceof Observation.Ended || seen instanceof Observation.Withdrawn
                ? known.get(((Observation.OfAttempt) seen).id())
                : null;
        if (attempt == null) {
            return true;
        }
        attempt.ended = true;
        if (spot
                && attempt.wish != Wish.STOP
                && seen instanceof Observation.Ended ended
                && ended.result().failure() != null) {
            return !doubtful.add(ended);
        }
        attempt.end = seen;
        return true;
    }

    @Override
    public synchronized void start(Launch launch) {
        track(launch, it -> it.start(launch));
    }

    @Override
    public synchronized void adopt(Launch launch) {
        track(launch, it -> it.adopt(launch));
    }

    private void track(Launch launch, Consumer<Backend> order) {
        Known attempt = known.computeIfAbsent(launch.id(), it -> new Known(launch));
        if (attempt.end != null) {
            reports.accept(List.of(attempt.end));
        } else if (!attempt.ended) {
            tell(order);
        }
    }

    @Override
    public synchronized void withdraw(AttemptId id) {
        Optional.ofNullable(known.get(id)).filter(it -> it.wish == Wish.RUN).ifPresent(it -> it.wish = Wish.WITHDRAW);
        tell(it -> it.withdraw(id));
    }

    @Override
    public synchronized void stop(AttemptId id) {
        Optional.ofNullable(known.get(id)).ifPresent(it -> it.wish = Wish.STOP);
        tell(it -> it.stop(id));
    }

    @Override
    public synchronized void release(Attempt attempt) {
        known.remove(attempt.id());
        tell(it -> it.release(attempt));
    }

    @Override
    public synchronized void flush() {
        tell(Backend::flush);
    }

    private void tell(Consumer<Backend> order) {
        if (inner != null) {
            order.accept(inner);
        }
    }

    /** The inner one reports until it has closed, so no lock is held meanwhile. */
    @Override
    public void close() {
        Backend last;
        synchronized (this) {
            last = inner;
            inner = null;
        }
        if (last != null) {
            last.close();
        }
    }
}
