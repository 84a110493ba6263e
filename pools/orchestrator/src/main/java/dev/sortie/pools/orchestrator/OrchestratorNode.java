package dev.sortie.pools.orchestrator;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Launch;
import dev.sortie.runner.TrackedRunnerAttempt;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of a back end that is the same for every container service. One thread owns the books and decides; whatever
 * concerns one attempt and waits for the network is done on others, and is tried again if it fails.
 */
public abstract class OrchestratorNode<E extends TrackedAttempt> implements Backend {
    private static final Logger LOG = LoggerFactory.getLogger(OrchestratorNode.class);
    private static final Duration RETRY = Duration.ofSeconds(2);
    private static final Duration TIDYING_RETRY = Duration.ofSeconds(30);

    /** An attempt as other threads may know it. {@code note} says why it waits, or what is wrong. */
    record Status(
            Launch launch,
            @Nullable String outsideName,
            @Nullable String node,
            @Nullable String note) {}

    /** Work that is safe to repeat. A {@link SortieException} fails the attempt for its inputs. */
    public interface Work<T> {
        T run() throws IOException;
    }

    protected final Map<String, E> trackedAttempts = new LinkedHashMap<>();

    /** Tells this server's work at this site from all other work there. */
    protected final String owner;

    private final OrchestratorPool<?> pool;
    private final String site;
    private final Thread thread;
    private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
    private final ExecutorService calls = Executors.newFixedThreadPool(4, Threads.named("calls"));
    private final ExecutorService transfers = Executors.newFixedThreadPool(8, Threads.named("transfers"));
    private final List<Observation> unreported = new ArrayList<>();
    private volatile Map<AttemptId, Status> status = Map.of();
    private volatile boolean closing;
    private volatile boolean clean;
    private boolean recorded;
    private boolean complete;
    private volatile @Nullable String silence;
    private boolean silenceTold;
    private long failedAt;

    protected OrchestratorNode(OrchestratorPool<?> pool, String site) {
        this.pool = pool;
        this.site = site;
        owner = Hash.ofParts(List.of(pool.context.shared().homeId(), pool.name(), site))
                .hex()
                .substring(0, 12);
        thread = Threads.named("node-" + pool.name()).newThread(this::serve);
    }

    protected abstract E tracked(Launch launch, boolean adopted);

    /** Does all that is due. Whatever fails here, no attempt is taken to have ended. */
    protected abstract void talk() throws IOException;

    /** Removes what belongs to no attempt in the books, and tells whether nothing at all is left. */
    protected abstract boolean sweep() throws IOException;

    /** Drops its connections. It may be asked to talk again. */
    protected abstract void rest();

    /** An attempt has left the books. */
    protected abstract void released(E tracked);

    /** Names the place for users, as in "namespace ml". */
    protected abstract String place();

    @Override
    public final void start(Launch launch) {
        post(() -> track(launch, false));
    }

    @Override
    public final void adopt(Launch launch) {
        post(() -> track(launch, true));
    }

    @Override
    public final void withdraw(AttemptId id) {
        post(() -> wish(id, TrackedRunnerAttempt.Wish.WITHDRAW));
    }

    @Override
    public final void stop(AttemptId id) {
        post(() -> wish(id, TrackedRunnerAttempt.Wish.STOP));
    }

    @Override
    public final void release(Attempt attempt) {
        post(() -> Optional.ofNullable(trackedAttempts.remove(attempt.id().toString()))
                .ifPresent(this::released));
    }

    /** From now on the books hold every live attempt, so that anything else of ours is a leftover. */
    @Override
    public final synchronized void flush() {
        post(() -> complete = true);
        if (thread.getState() == Thread.State.NEW && !closing) {
            thread.start();
        }
    }

    @Override
    public final void close() {
        closing = true;
        post(() -> {});
        try {
            thread.join(TimeUnit.SECONDS.toMillis(5));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        thread.interrupt();
        calls.shutdownNow();
        transfers.shutdownNow();
    }

    final Map<AttemptId, Status> status() {
        return status;
    }

    /** Whether it has something to see to. What it can't reach is left to a later server. */
    final boolean busy() {
        return !clean && silence == null;
    }

    /** Has the thread do something, and then talk. Any thread may call this. */
    protected final void post(Runnable work) {
        inbox.add(work);
    }

    /** Those that have yet to be submitted and that the cap has room for, the most urgent first. */
    protected final List<E> admitted() {
        int cap = pool.settings().tasks().maxTasks();
        long out = trackedAttempts.values().stream()
                .filter(it -> it.submitted && !it.ended())
                .count();
        List<E> held = trackedAttempts.values().stream()
                .filter(it -> !it.submitted && !it.ended())
                .sorted(Comparator.comparingInt(it -> -it.launch.standing().priority()))
                .toList();
        int room = cap == 0 ? held.size() : (int) Math.max(0, Math.min(held.size(), cap - out));
        held.subList(room, held.size()).forEach(it -> it.waits = "the pool has its 'max_tasks' of " + cap + " already");
        return held.subList(0, room);
    }

    protected final <T> void call(E tracked, Work<T> work, Consumer<T> then) {
        perform(calls, tracked, work, then);
    }

    /** The same for work that may take long, which must not hold up a stop. */
    protected final <T> void transfer(E tracked, Work<T> work, Consumer<T> then) {
        perform(transfers, tracked, work, then);
    }

    protected final void started(E tracked, long at) {
        tracked.startedAt = tracked.started() ? tracked.startedAt : at;
        if (tracked.lastReport == null) {
            tell(tracked, new Observation.Started(tracked.launch.id(), tracked.node, tracked.startedAt));
        }
    }

    protected final void withdrawn(E tracked) {
        tell(tracked, new Observation.Withdrawn(tracked.launch.id()));
    }

    protected final void finish(E tracked, Result result) {
        tell(tracked, new Observation.Ended(tracked.launch.id(), result, Integer.MAX_VALUE));
    }

    /** Ends an attempt that is confirmed gone, and has left no results. */
    protected final void fail(E tracked, Failure failure) {
        String node = tracked.node;
        long startedAt = tracked.startedAt;
        call(
                tracked,
                () -> ResultArchiveReader.unfinished(tracked.launch, node, startedAt, failure),
                result -> finish(tracked, result));
    }

    private <T> void perform(ExecutorService threads, E tracked, Work<T> work, Consumer<T> then) {
        tracked.working = true;
        threads.execute(() -> {
            Runnable outcome;
            try {
                T value = work.run();
                outcome = () -> then.accept(value);
            } catch (SortieException e) {
                outcome = () ->
                        finish(tracked, Result.failed(tracked.node, new Failure(Failure.Kind.INPUT, e.getMessage())));
            } catch (IOException | RuntimeException e) {
                LOG.debug("Work on {} is tried again", tracked.id(), e);
                outcome = () -> {
                    tracked.trouble = pool.describe(e);
                    tracked.pause(RETRY);
                };
            }
            Runnable known = outcome;
            post(() -> {
                tracked.working = false;
                tracked.trouble = null;
                known.run();
            });
        });
    }

    private void track(Launch launch, boolean adopted) {
        clean = false;
        E known = trackedAttempts.putIfAbsent(launch.id().toString(), tracked(launch, adopted));
        if (known != null && known.lastReport != null) {
            unreported.add(known.lastReport);
        }
    }

    private void wish(AttemptId id, TrackedRunnerAttempt.Wish wish) {
        E tracked = trackedAttempts.get(id.toString());
        if (tracked != null && tracked.wish.compareTo(wish) < 0) {
            tracked.wish = wish;
            tracked.pause(Duration.ZERO);
            if (!tracked.submitted && !tracked.ended()) {
                withdrawn(tracked);
            }
        }
    }

    private void tell(E tracked, Observation observation) {
        tracked.lastReport = observation;
        unreported.add(observation);
    }

    private void serve() {
        try {
            for (boolean last = false; !last; ) {
                Runnable first = inbox.poll(500, TimeUnit.MILLISECONDS);
                last = closing;
                var batch = new ArrayList<Runnable>(first == null ? List.of() : List.of(first));
                inbox.drainTo(batch);
                batch.forEach(Runnable::run);
                Duration pause = trackedAttempts.isEmpty() && !silenceTold ? TIDYING_RETRY : RETRY;
                if (!clean && complete && (silence == null || System.nanoTime() - failedAt > pause.toNanos())) {
                    pass(last);
                }
                publish();
            }
        } catch (InterruptedException e) {
            LOG.debug("Pool {} was closed in the middle of a call", pool.name());
        } finally {
            rest();
        }
    }

    private void pass(boolean last) {
        try {
            if (!recorded) {
                pool.sites.add(site, place());
                recorded = true;
            }
            if (!last) {
                talk();
            }
            if (sweep() && trackedAttempts.isEmpty()) {
                pool.sites.remove(site, place());
                recorded = false;
                clean = true;
                rest();
            }
            silence = null;
        } catch (IOException | RuntimeException e) {
            String reason = pool.describe(e);
            if (silence == null) {
                LOG.warn("Pool {} is silent: {}", pool.name(), reason);
                LOG.debug("The cause", e);
            }
            silence = reason;
            failedAt = System.nanoTime();
        }
    }

    /** A site that the config has left must not close the pool, however long it is silent. */
    private void publish() {
        String reason = silence;
        boolean closes = reason != null && pool.offersAt(site);
        if (closes != silenceTold) {
            silenceTold = closes;
            unreported.add(
                    reason != null && closes
                            ? new Observation.Silent(pool.name(), pool.name(), reason)
                            : new Observation.Heard(pool.name(), pool.name()));
        }
        var next = new LinkedHashMap<AttemptId, Status>();
        trackedAttempts.values().stream()
                .filter(it -> !it.ended())
                .forEach(it -> next.put(
                        it.launch.id(),
                        new Status(
                                it.launch,
                                it.outsideName,
                                it.started() ? it.node : null,
                                reason != null ? reason : it.trouble != null || it.started() ? it.trouble : it.waits)));
        status = next;
        if (!unreported.isEmpty()) {
            pool.report(List.copyOf(unreported));
            unreported.clear();
        }
    }
}
