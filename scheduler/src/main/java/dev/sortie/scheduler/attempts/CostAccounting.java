package dev.sortie.scheduler.attempts;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Resources;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.model.state.Seat;
import dev.sortie.scheduler.state.ActiveRun;
import dev.sortie.scheduler.state.Capacity;
import dev.sortie.scheduler.state.Shape;
import org.jspecify.annotations.Nullable;

/** Prices the attempts on rented nodes, and charges them to their runs. */
final class CostAccounting {
    private final Capacity capacity;
    private final Outbox outbox;

    CostAccounting(Capacity capacity, Outbox outbox) {
        this.capacity = capacity;
        this.outbox = outbox;
    }

    /** A task pays for the largest share that it takes of a node's CPUs, GPUs or memory. */
    double price(Shape shape, PoolSnapshot pool, @Nullable Seat seat) {
        if (pool.rental().prices().isEmpty()) {
            return 0;
        }
        Node node = seat != null
                ? requireNonNull(capacity.load(pool.name(), seat.node()).node)
                : pool.nodes().stream().filter(shape::couldFit).findFirst().orElseThrow();
        Resources asked = shape.resources();
        double share = node.rules().oneTask() || pool.rental().singleUse().contains(node.name())
                ? 1
                : Math.max(
                        asked.milliGpus()
                                / (double) Resources.WHOLE_GPU
                                / Math.max(1, node.gpus().size()),
                        Math.max(
                                asked.cpus() / Math.max(1.0, node.cpus()),
                                node.memory() == 0 ? 0 : asked.memory() / (double) node.memory()));
        return Math.min(1, share) * pool.rental().prices().getOrDefault(node.name(), 0.0);
    }

    void charge(ActiveRun run, Attempt attempt, long now) {
        if (attempt.phase().ended()) {
            run.priced.remove(attempt.id());
            run.record = run.record.plusCost(attempt.cost(now));
            outbox.change(new Change.PutRun(run.record));
        } else {
            run.priced.put(attempt.id(), attempt);
        }
    }
}
