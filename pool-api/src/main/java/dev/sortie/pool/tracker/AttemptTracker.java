package dev.sortie.pool.tracker;

import dev.sortie.model.AttemptId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Phase;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Launch;
import dev.sortie.pool.tracker.TrackedAttempt.Stage;
import dev.sortie.pool.tracker.TrackedAttempt.Wish;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of a {@link Backend} that is the same for every pool. It makes the scheduler's orders safe to repeat, keeps a
 * {@link TrackedAttempt} for each attempt, sends reports in batches, and reports a failure to ask as silence.
 *
 * <p>One thread owns all of this, and calls every method that a subclass overrides. In each round it applies the orders
 * that have been flushed, calls {@link #poll}, and sends what was reported. It starts at the first flush, by which time
 * every live attempt has been adopted, so whatever else a back end finds of its own is a leftover.
 */
public abstract class AttemptTracker<A extends TrackedAttempt> implements Backend {
    /** How long a failed poll or failed background work waits for its next try. */
    protected static final Duration RETRY_PAUSE = Duration.ofSeconds(2);

    private static final Logger LOG = LoggerFactory.getLogger(AttemptTracker.class);

    /** Work that is safe to repeat. A {@link SortieException} fails the attempt for its inputs. */
    public interface Work<T> {
        T run() throws IOException;
    }

    private final Map<String, A> attempts = new LinkedHashMap<>();

    /** The attempts by their {@link TrackedAttempt#id}, in the order in which they came. */
    protected final Map<String, A> tracked = Collections.unmodifiableMap(attempts);

    private final String pool;
    private final String node;
    private final Duration closeLimit;
    private final Consumer<List<Observation>> reports;
    private final Thread thread;
    private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
    private final List<Runnable> unflushed = new ArrayList<>();
    private final List<Observation> unsent = new ArrayList<>();
    private volatile boolean closing;
    private volatile @Nullable String silence;
    private boolean silenceReported;
    private boolean lastRound;
    private long failedAt;

    /**
     * @param node the name under which silence is reported
     * @param closeLimit how long {@link #close} waits for the thread before it interrupts it
     */
    protected AttemptTracker(String pool, String node, Duration closeLimit, Consumer<List<Observation>> reports) {
        this.pool = pool;
        this.node = node;
        this.closeLimit = closeLimit;
        this.reports = reports;
        thread = Threads.named("node-" + node).newThread(this::run);
    }

    /** Called once for each attempt, however often it is started or adopted. */
    protected abstract A newAttempt(Launch launch, boolean adopted);

    /**
     * Does all that is due: offers attempts, acts on wishes, and reports what has happened. If it throws, the node is
     * silent until a later call returns, and no attempt is taken to have ended.
     */
    protected abstract void poll() throws IOException;

    /** How long the thread may wait for its next round if nothing is posted. */
    protected abstract long idleMillis();

    /** A failure in words for users. */
    protected abstract String describe(Exception failure);

    /** An attempt is now tracked. */
    protected void onAdded(A attempt) {}

    /** The scheduler has asked for an attempt back, or for its end. */
    protected void onWish(A attempt) {}

    /** An attempt's end has been committed, and it is no longer tracked. */
    protected void onReleased(A attempt, Phase end) {}

    /** Called in every round, also while the node is silent. */
    protected void beforePoll() {}

    /** The same, just before the round's reports are sent. */
    protected void afterPoll() {}

    /** A silent node has answered. */
    protected void onHeard() {}

    /** The thread's last act. Running attempts go on. */
    protected void onClose() throws IOException, InterruptedException {}

    /** Whether the scheduler is to hear of silence, after which it offers the node nothing. */
    protected boolean reportsSilence() {
        return true;
    }

    /** How long to wait after a failed poll. */
    protected Duration pauseWhileSilent() {
        return RETRY_PAUSE;
    }

    @Override
    public final void start(Launch launch) {
        order(() -> track(launch, false));
    }

    @Override
    public final void adopt(Launch launch) {
        order(() -> track(launch, true));
    }

    @Override
    public final void withdraw(AttemptId id) {
        order(() -> wishIfTracked(id, Wish.WITHDRAW));
    }

    @Override
    public final void stop(AttemptId id) {
        order(() -> wishIfTracked(id, Wish.STOP));
    }

    @Override
    public final void release(Attempt attempt) {
        order(() -> {
            A known = attempts.remove(attempt.id().toString());
            if (known != null) {
                onReleased(known, attempt.phase());
            }
        });
    }

    @Override
    public final synchronized void flush() {
        if (!unflushed.isEmpty()) {
            List<Runnable> batch = List.copyOf(unflushed);
            unflushed.clear();
            post(() -> batch.forEach(Runnable::run));
        }
        if (thread.getState() == Thread.State.NEW && !closing) {
            thread.start();
        }
    }

    @Override
    public final void close() {
        closing = true;
        post(() -> {});
        try {
            thread.join(closeLimit.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        thread.interrupt();
    }

    /** Has the thread do something, and then poll. Any thread may call this. */
    protected final void post(Runnable work) {
        inbox.add(work);
    }

    /** Why the last poll failed, if it did. Any thread may ask. */
    protected final @Nullable String silence() {
        return silence;
    }

    protected final boolean silent() {
        return silence != null;
    }

    /** Whether the back end closes after this round. */
    protected final boolean lastRound() {
        return lastRound;
    }

    /** Acts as if the scheduler had withdrawn or stopped the attempt. */
    protected final void wish(A attempt, Wish wish) {
        attempt.want(wish);
        onWish(attempt);
    }

    /** Reports the start on the attempt's {@link TrackedAttempt#node}, unless that has been done. */
    protected final void reportStarted(A attempt, long at) {
        if (attempt.stage().compareTo(Stage.RUNNING) < 0) {
            attempt.startedAt = at;
            report(attempt, Stage.RUNNING, new Observation.Started(attempt.launch.id(), attempt.node, at));
        }
    }

    /** Notes that the attempt's processes are gone. With {@code early}, the scheduler hears so before the outputs are in. */
    protected final void markExited(A attempt, boolean early) {
        attempt.advanceTo(Stage.COLLECTING);
        if (early) {
            report(attempt, Stage.COLLECTING, new Observation.Exited(attempt.launch.id()));
        }
    }

    /** Reports that the attempt never ran, and now never will. */
    protected final void reportWithdrawn(A attempt) {
        report(attempt, Stage.REPORTED, new Observation.Withdrawn(attempt.launch.id()));
    }

    /** Reports the end of an attempt that is confirmed gone, and whose outputs are stored. */
    protected final void reportEnded(A attempt, Result result) {
        reportEnded(attempt, result, Integer.MAX_VALUE);
    }

    /** The same with the time spent staging and running it, by which the scheduler decides how many to queue on a seat. */
    protected final void reportEnded(A attempt, Result result, long busyMillis) {
        report(attempt, Stage.REPORTED, new Observation.Ended(attempt.launch.id(), result, busyMillis));
    }

    /** Reports why the node can't take work, or with no reason that it can again. */
    protected final void reportUnfit(@Nullable String reason) {
        unsent.add(new Observation.Unfit(pool, node, reason));
    }

    /**
     * Does slow work for one attempt on other threads, and then passes its value on, on the tracker's thread. After a
     * failure the attempt pauses, and a later poll finds it {@link TrackedAttempt#ready} for the same work.
     */
    protected final <T> void inBackground(Executor threads, A attempt, Work<T> work, Consumer<T> then) {
        attempt.working = true;
        threads.execute(() -> {
            Runnable outcome = outcomeOf(attempt, work, then);
            post(() -> {
                attempt.working = false;
                attempt.lastError = null;
                outcome.run();
            });
        });
    }

    private <T> Runnable outcomeOf(A attempt, Work<T> work, Consumer<T> then) {
        try {
            T value = work.run();
            return () -> then.accept(value);
        } catch (SortieException e) {
            return () ->
                    reportEnded(attempt, Result.failed(attempt.node, new Failure(Failure.Kind.INPUT, e.getMessage())));
        } catch (IOException | RuntimeException e) {
            LOG.debug("Work on {} is tried again", attempt.id(), e);
            return () -> {
                attempt.lastError = describe(e);
                attempt.pause(RETRY_PAUSE);
            };
        }
    }

    private synchronized void order(Runnable order) {
        unflushed.add(order);
    }

    /** An order that comes again means that the scheduler may have missed the last report. */
    private void track(Launch launch, boolean adopted) {
        A known = attempts.get(launch.id().toString());
        if (known == null) {
            A attempt = newAttempt(launch, adopted);
            attempts.put(attempt.id(), attempt);
            onAdded(attempt);
        } else if (known.lastReport != null) {
            unsent.add(known.lastReport);
        }
    }

    private void wishIfTracked(AttemptId id, Wish wish) {
        A attempt = attempts.get(id.toString());
        if (attempt != null) {
            wish(attempt, wish);
        }
    }

    /** An attempt has one end, so nothing is reported after it. */
    private void report(A attempt, Stage reached, Observation observation) {
        if (!attempt.reported()) {
            attempt.advanceTo(reached);
            attempt.lastReport = observation;
            unsent.add(observation);
        }
    }

    private void run() {
        try {
            try {
                while (!lastRound) {
                    runRound();
                }
            } finally {
                onClose();
            }
        } catch (IOException | InterruptedException e) {
            LOG.warn("Could not tidy up on {}: {}", node, e.toString());
        }
    }

    private void runRound() throws InterruptedException {
        Runnable first = inbox.poll(idleMillis(), TimeUnit.MILLISECONDS);
        lastRound = closing;
        var batch = new ArrayList<Runnable>(first == null ? List.of() : List.of(first));
        inbox.drainTo(batch);
        batch.forEach(Runnable::run);
        beforePoll();
        boolean due =
                !silent() || System.nanoTime() - failedAt >= pauseWhileSilent().toNanos();
        if (due) {
            pollOrFallSilent();
        }
        reportSilence(due);
        afterPoll();
        if (!unsent.isEmpty()) {
            reports.accept(List.copyOf(unsent));
            unsent.clear();
        }
    }

    private void pollOrFallSilent() {
        try {
            poll();
            if (silent()) {
                silence = null;
                onHeard();
            }
        } catch (IOException | RuntimeException e) {
            String reason = describe(e);
            if (!silent()) {
                LOG.warn("Node {} is silent: {}", node, reason);
                LOG.debug("The cause", e);
            }
            silence = reason;
            failedAt = System.nanoTime();
        }
    }

    /** Every failed poll is reported, since the reason may have changed. */
    private void reportSilence(boolean justPolled) {
        String reason = reportsSilence() ? silence : null;
        if (reason != null && (justPolled || !silenceReported)) {
            unsent.add(new Observation.Silent(pool, node, reason));
        } else if (reason == null && silenceReported) {
            unsent.add(new Observation.Heard(pool, node));
        }
        silenceReported = reason != null;
    }
}
