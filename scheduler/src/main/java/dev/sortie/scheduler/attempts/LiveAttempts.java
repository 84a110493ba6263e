package dev.sortie.scheduler.attempts;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.AttemptId;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.LeftOnNodes;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Phase;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.Seat;
import dev.sortie.model.state.TaskState;
import dev.sortie.scheduler.lifecycle.Effect.Order;
import dev.sortie.scheduler.lifecycle.Lifecycle;
import dev.sortie.scheduler.lifecycle.Lifecycle.Move;
import dev.sortie.scheduler.lifecycle.Lifecycle.Signal;
import dev.sortie.scheduler.state.ActiveRun;
import dev.sortie.scheduler.state.Capacity;
import dev.sortie.scheduler.state.Lane;
import dev.sortie.scheduler.state.ReadyQueue;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The attempts that have not ended. Applies the {@link Lifecycle}'s moves to them and their seats. */
public final class LiveAttempts {
    private final Map<AttemptId, Attempt> live = new LinkedHashMap<>();

    private final Map<RunId, ActiveRun> runs;
    private final ReadyQueue queue;
    private final Capacity capacity;
    private final Outbox outbox;
    public final RetryPolicy retryPolicy;
    private final CostAccounting costs;
    public final Resumption resumption;

    public LiveAttempts(Map<RunId, ActiveRun> runs, ReadyQueue queue, Capacity capacity, Outbox outbox) {
        this.runs = runs;
        this.queue = queue;
        this.capacity = capacity;
        this.outbox = outbox;
        retryPolicy = new RetryPolicy(queue, outbox, new Invalidation(this, queue, outbox));
        costs = new CostAccounting(capacity, outbox);
        resumption = new Resumption(queue, capacity, outbox);
    }

    public Attempt get(AttemptId id) {
        return requireNonNull(live.get(id));
    }

    public List<Attempt> matching(Predicate<Attempt> test) {
        return live.values().stream().filter(test).toList();
    }

    /** Makes an attempt of the lane's next task. */
    public Attempt offer(Lane lane, PoolSnapshot pool, @Nullable Seat seat, long now) {
        TaskId task = queue.take(lane);
        ActiveRun run = lane.run;
        String site = seat == null
                ? pool.site()
                : requireNonNull(capacity.load(pool.name(), seat.node()).node).site();
        var attempt = Attempt.offered(new AttemptId(run.id(), ++run.lastAttempt), task, pool.name(), site, seat, now)
                .withPrice(costs.price(lane.shape, pool, seat))
                .withAfresh(run.mayBeOutdated(task, pool.name(), site));
        put(run, attempt, now);
        outbox.change(new Change.PutAttempt(attempt));
        outbox.tell(Order.START, attempt);
        return attempt;
    }

    public void restore(ActiveRun run, Attempt attempt, long now) {
        put(run, attempt, now);
        repeatOrders(attempt);
    }

    public void repeatOrders(Attempt attempt) {
        Lifecycle.repeat(attempt.phase()).forEach(order -> outbox.tell(order, attempt));
    }

    public void observe(Observation.OfAttempt seen, long now) {
        Attempt attempt = live.get(seen.id());
        if (attempt == null) {
            return;
        }
        if (seen instanceof Observation.Started started) {
            apply(
                    attempt.started() ? attempt : attempt.claimed(started.node(), Math.max(1, started.at())),
                    Signal.STARTED,
                    null,
                    now);
        } else if (seen instanceof Observation.Ended ended) {
            Result result = ended.result();
            Failure failure = result.failure();
            runOf(attempt).lane(attempt.task()).recordDuration(ended.busyMillis());
            if (!attempt.started() && result.startedAt() > 0 && result.node() != null) {
                attempt = attempt.claimed(result.node(), result.startedAt());
            }
            apply(attempt, failure == null ? Signal.SUCCEEDED : Signal.of(failure.kind()), result, now);
        } else if (seen instanceof Observation.Withdrawn) {
            var erased = new Failure(Failure.Kind.LOST, "was lost: its node has no record of it");
            apply(attempt, Signal.WITHDRAWN, attempt.started() ? Result.failed(attempt.node(), erased) : null, now);
        } else if (!attempt.exited()) {
            put(runOf(attempt), attempt.withExited(), now);
            outbox.change(new Change.PutAttempt(attempt.withExited()));
        }
    }

    public void apply(Attempt attempt, Signal signal, @Nullable Result result, long now) {
        ActiveRun run = runOf(attempt);
        Move move = Lifecycle.on(attempt.phase(), signal);
        if (attempt.phase() == Phase.ABANDONED
                && move.verdict() != Lifecycle.Verdict.NONE
                && !reclaim(run, attempt, now)) {
            apply(attempt, Signal.SUPERSEDED, null, now);
            apply(get(attempt.id()), signal, result, now);
            return;
        }
        Attempt next = attempt.withPhase(move.to());
        if (move.to().ended()) {
            next = next.ended(
                    result != null && result.endedAt() > 0 ? result.endedAt() : now,
                    result == null ? null : result.failure());
        }
        if (!next.equals(live.get(next.id()))) {
            put(run, next, now);
            outbox.change(new Change.PutAttempt(next));
        }
        if (move.order() != null) {
            outbox.tell(move.order(), next);
        }
        if (next.started()
                && move.verdict() != Lifecycle.Verdict.NONE
                && run.graph.spec(next.task()).resumes()) {
            resumption.started(run, next);
        }
        if (move.to().ended() && result != null && result.left() != null) {
            run.record = run.record.withLeft(new LeftOnNodes.Item(
                    attempt.task(), requireNonNullElse(result.node(), attempt.pool()), result.left()));
            outbox.change(new Change.PutRun(run.record));
        }
        if (move.verdict() == Lifecycle.Verdict.SUCCEED && result != null) {
            run.outputs.record(next, result.outputs());
        }
        retryPolicy.apply(run, attempt.task(), move.verdict(), result);
    }

    /** Has an attempt stopped, and its result passed over. */
    void supersede(Attempt attempt) {
        // Nothing ends by this signal, so the time is not needed.
        apply(attempt, Signal.SUPERSEDED, null, attempt.offeredAt());
    }

    /** Gives a task back to its abandoned attempt, unless the task has ended or a retry has started. */
    private boolean reclaim(ActiveRun run, Attempt attempt, long now) {
        TaskId task = attempt.task();
        AttemptId retry = run.current.get(task);
        if (run.progress.state(task) != TaskState.READY
                || (retry != null && get(retry).phase() == Phase.STOPPING)) {
            return false;
        }
        if (retry == null) {
            queue.remove(run, task);
        } else {
            apply(get(retry), Signal.SUPERSEDED, null, now);
        }
        return true;
    }

    private void put(ActiveRun run, Attempt attempt, long now) {
        if (attempt.phase().ended()) {
            live.remove(attempt.id());
            run.liveAttempts--;

        } else if (live.put(attempt.id(), attempt) == null) {
            run.liveAttempts++;
        }
        if (attempt.phase().current()) {
            run.current.put(attempt.task(), attempt.id());
        } else {
            run.current.remove(attempt.task(), attempt.id());
            outbox.markMaybeEnded(run);
        }
        if (attempt.price() > 0) {
            costs.charge(run, attempt, now);
        }
        Lane lane = run.lane(attempt.task());
        capacity.update(attempt, lane, now);
        if (attempt.phase().ended() && attempt.started()) {
            long millis = attempt.millis(now);
            long end = Math.min(attempt.endedAt(), now);
            outbox.recordUsage(run.owner(), attempt.pool(), Amount.of(lane.shape.resources()), end - millis, end);
        }
    }

    public ActiveRun runOf(Attempt attempt) {
        return requireNonNull(runs.get(attempt.id().run()));
    }
}
