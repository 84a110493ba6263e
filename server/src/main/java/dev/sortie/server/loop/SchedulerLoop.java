package dev.sortie.server.loop;

import dev.sortie.model.Hash;
import dev.sortie.model.Outage;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Policy;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.model.state.RunRecord;
import dev.sortie.pool.Pool;
import dev.sortie.scheduler.Scheduler;
import dev.sortie.scheduler.lifecycle.Decisions;
import dev.sortie.scheduler.lifecycle.Effect;
import dev.sortie.server.cache.ResultCache;
import dev.sortie.server.launch.LaunchBuilder;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.launch.Run;
import dev.sortie.store.Store;
import dev.sortie.store.records.ChangeWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes events, lets the scheduler decide, commits the batch, and then hands the effects on. While the database can't
 * be written, nothing new starts and the batch is kept and tried again. No effect is handed on unless it is certain that
 * this server leads.
 */
public final class SchedulerLoop implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SchedulerLoop.class);
    private static final long RETRY_MILLIS = 1000;
    private static final int HALF_LIVES_RECALLED = 10;

    /** Runs on the loop's thread. */
    public interface Work<T> {
        T apply(Scheduler scheduler, long now);
    }

    private final Store store;
    private final Scheduler scheduler = new Scheduler();
    private final PoolRegistry registry;
    private final EffectRunner effects;
    private final ChangeWriter writer;
    private final Consumer<List<Change>> committed;
    private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
    private final Thread thread = new Thread(this::serve, "loop");

    private final List<Change> uncommitted = new ArrayList<>();
    private final List<Effect> held = new ArrayList<>();
    private final List<Runnable> onceCommitted = new ArrayList<>();
    private final List<Runnable> replies = new ArrayList<>();
    private List<PoolSnapshot> pools = List.of();
    private long failedAt;
    private volatile @Nullable String problem;
    private volatile boolean stoodDown;
    private volatile boolean closing;

    /** {@code committed} is told of each batch once it is on the disk, on the loop's thread. */
    public SchedulerLoop(
            Store store,
            PoolRegistry registry,
            ResultCache cache,
            LaunchBuilder launches,
            Consumer<List<Change>> committed) {
        this.store = store;
        this.registry = registry;
        this.committed = committed;
        effects = new EffectRunner(
                store,
                registry,
                cache,
                launches,
                scheduler::record,
                (work, then) -> inbox.add(() -> {
                    work.accept(scheduler);
                    onceCommitted.add(then);
                }));
        writer = new ChangeWriter(
                store.database(),
                (run, task) -> effects.run(run).graph().spec(task).staged());
    }

    /** Takes up the unfinished runs, and starts the thread. */
    public void start(LoadedRuns loadedRuns, Policy policy) {
        long now = System.currentTimeMillis();
        scheduler.setPolicy(policy);

        store.usage().forEachSince(now - HALF_LIVES_RECALLED * policy.halfLifeMillis(), past -> {
            if (!registry.can(past.pool(), Pool.Capability.OWN_FAIR_SHARE)) {
                scheduler.addPastUsage(past, now);
            }
        });
        for (RunRecord record : store.runs().unfinished()) {
            try {
                Run run = loadedRuns.get(record);
                effects.add(run);
                scheduler.restore(store.runs().load(record, run.graph()), now);
            } catch (SortieException e) {
                LOG.error("Run {} is not taken up: {}", record.id(), e.getMessage());
            }
        }
        thread.start();
    }

    public void setPools(List<PoolSnapshot> next, Policy policy) {
        inbox.add(() -> {
            scheduler.setPolicy(policy);
            pools = next;
            applyPools();
        });
    }

    /** Reads the scheduler's state as of a commit. */
    public <T> T read(Work<T> work) {
        var reply = new CompletableFuture<T>();
        inbox.add(() -> replies.add(() -> {
            try {
                reply.complete(work.apply(scheduler, System.currentTimeMillis()));
            } catch (RuntimeException e) {
                reply.completeExceptionally(e);
            }
        }));
        return await(reply);
    }

    /** Changes a run, and returns once that is committed or {@link #problem} says why it is not yet. */
    public void change(Run run, BiConsumer<Scheduler, Long> work) {
        var reply = new CompletableFuture<Boolean>();
        inbox.add(() -> {
            try {
                effects.add(run);
                work.accept(scheduler, System.currentTimeMillis());
                replies.add(() -> confirm(reply));
            } catch (SortieException | Outage e) {
                reply.completeExceptionally(e);
            }
        });
        await(reply);
    }

    /** A batch that waits for SQLite is kept until it can be written, but one for PostgreSQL goes with the lead. */
    private void confirm(CompletableFuture<Boolean> reply) {
        if (uncommitted.isEmpty() || !store.database().shared()) {
            reply.complete(true);
        } else {
            reply.completeExceptionally(SortieException.unavailable("this may or may not take effect, since "
                    + problem().orElse("the database does not confirm that this server leads")
                    + "; look at 'sortie ps' once it is back"));
        }
    }

    /** Has an attempt stopped, and its end count as a failure. If the server dies first, it counts as lost. */
    public void fail(Attempt attempt, Failure why) {
        inbox.add(() -> {
            if (!stoodDown && store.database().leads()) {
                effects.fail(attempt, why);
            }
        });
    }

    /** The tasks of a run whose outputs the store has no room for yet, each with what to do. */
    public List<String> waitingForRoom(RunId run) {
        return effects.waitingForRoom(run);
    }

    /** The datasets and read-only inputs that live attempts have links to. */
    public Stream<Hash> datasetsInUse() {
        return effects.datasetsInUse();
    }

    /** Why the database can't be written, if so. */
    public Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    /** Records no more changes, hands out no more effects, and lets go of the nodes. This does not wait for the loop's thread. */
    public void standDown() {
        stoodDown = true;
        registry.close();
    }

    private <T> T await(CompletableFuture<T> reply) {
        try {
            while (!reply.isDone() && thread.isAlive()) {
                try {
                    return reply.get(1, TimeUnit.SECONDS);
                } catch (TimeoutException e) {
                    LOG.debug("The loop is busy");
                }
            }
            if (reply.isDone()) {
                return reply.get();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
        throw SortieException.stopping();
    }

    private void serve() {
        try (writer;
                effects) {
            for (long wait = 0; !closing; ) {
                Runnable first = inbox.poll(wait, TimeUnit.MILLISECONDS);
                var batch = new ArrayList<Runnable>(first == null ? List.of() : List.of(first));
                inbox.drainTo(batch);
                batch.forEach(Runnable::run);
                wait = pass();
            }
        } catch (InterruptedException | SQLException e) {
            LOG.warn("The loop did not end cleanly", e);
        }
    }

    private long pass() {
        Decisions decisions = scheduler.decide(System.currentTimeMillis());
        uncommitted.addAll(decisions.changes());
        held.addAll(decisions.effects());
        // An end that is recorded without its effects would leave a workspace behind.
        boolean recorded = !stoodDown && commit();
        boolean mayAct = !stoodDown && store.database().leads();
        if (recorded && mayAct) {
            effects.committed(uncommitted);
            effects.perform(held);
            held.clear();
            onceCommitted.forEach(Runnable::run);
            onceCommitted.clear();
            if (!uncommitted.isEmpty()) {
                effects.retainRuns(run -> scheduler.progress(run).isPresent());
                committed.accept(uncommitted);
                uncommitted.clear();
            }
        } else if (mayAct) {
            // Stopping is safe without a record, and may be just what frees the disk.
            effects.perform(decisions.effects().stream()
                    .filter(it -> it instanceof Effect.Tell tell && tell.order() == Effect.Order.STOP)
                    .toList());
        }
        replies.forEach(Runnable::run);
        replies.clear();
        return decisions.wakeInMillis();
    }

    private boolean commit() {
        if (uncommitted.isEmpty()) {
            return true;
        }
        if (problem != null && System.nanoTime() - failedAt < TimeUnit.MILLISECONDS.toNanos(RETRY_MILLIS)) {
            return false;
        }
        String before = problem;
        try {
            writer.commit(uncommitted);
            problem = null;
        } catch (SQLException e) {
            // SQLite reports a full disk under several names.
            problem = store.database()
                    .folder()
                    .flatMap(DiskSpaceGuard::lowOnSpace)
                    .orElseGet(() -> store.database().describe(e));
            failedAt = System.nanoTime();
        }
        if (!Objects.equals(before, problem)) {
            LOG.warn(problem == null ? "The database can be written again" : "Nothing new starts: " + problem);
            applyPools();
        }
        return problem == null;
    }

    private void applyPools() {
        String reason = problem;
        scheduler.setPools(
                reason == null
                        ? pools
                        : pools.stream().map(it -> it.pausedBy(reason)).toList());
    }

    @Override
    public void close() throws InterruptedException {
        closing = true;
        inbox.add(() -> {});
        thread.join();
    }
}
