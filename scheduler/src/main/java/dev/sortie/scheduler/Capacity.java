package dev.sortie.scheduler;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Phase;
import dev.sortie.model.state.Pool;
import dev.sortie.model.state.Seat;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The pools, and what is held on their nodes. */
final class Capacity {

    /** Room for one attempt: a new seat, or an offer to a pool that places work itself. */
    record Room(Pool pool, @Nullable Seat seat) {}

    /** Offers are limited per step, so that one whose jobs never start holds up no other. */
    private record Source(String pool, RunId run, String step) {}

    private final Map<String, Pool> pools = new TreeMap<>();
    private final Map<String, Map<String, NodeLoad>> loads = new TreeMap<>();
    private final Map<Source, Set<AttemptId>> unclaimed = new HashMap<>();

    void setPools(Collection<Pool> next) {
        Map<String, Pool> before = Map.copyOf(pools);
        pools.clear();
        next.forEach(pool -> pools.put(pool.name(), pool));
        loads.forEach((pool, nodes) -> nodes.values().forEach(load -> {
            boolean changed = !Objects.equals(before.get(pool), pools.get(pool));
            load.node = changed ? null : load.node;
            // A seat cut for the old config takes no more attempts.
            load.seats.values().forEach(use -> use.lane = changed ? null : use.lane);
        }));
        next.forEach(pool -> pool.nodes().forEach(node -> load(pool.name(), node.name()).node = node));
    }

    Collection<Pool> pools() {
        return pools.values();
    }

    Optional<Pool> pool(String name) {
        return Optional.ofNullable(pools.get(name));
    }

    NodeLoad load(String pool, String node) {
        return loads.computeIfAbsent(pool, it -> new TreeMap<>()).computeIfAbsent(node, NodeLoad::new);
    }

    Collection<NodeLoad> loads(String pool) {
        return loads.getOrDefault(pool, Map.of()).values();
    }

    void forEachLoad(BiConsumer<String, NodeLoad> action) {
        loads.forEach((pool, nodes) -> nodes.values().forEach(load -> action.accept(pool, load)));
    }

    /** Room in the first of the shape's pools that has any. */
    Optional<Room> find(Lane lane) {
        Shape shape = lane.shape;
        for (String name : shape.pools()) {
            Pool pool = pools.get(name);
            if (pool == null || pool.paused() != null) {
                continue;
            }
            Pool.Queue queue = pool.queue();
            if (queue != null) {
                if (unclaimed
                                        .getOrDefault(new Source(name, lane.run.id(), lane.step.name), Set.of())
                                        .size()
                                < queue.offers()
                        && shape.couldFit(pool)
                        && pool.nodes().stream()
                                .anyMatch(it -> load(name, it.name()).closed() == null
                                        && shape.resources().disk() <= it.freeDisk())) {
                    return Optional.of(new Room(pool, null));
                }
                continue;
            }
            for (NodeLoad load : loads(name)) {
                Optional<Seat> seat = load.fit(shape);
                if (seat.isPresent()) {
                    return Optional.of(new Room(pool, seat.get()));
                }
            }
        }
        return Optional.empty();
    }

    /** Brings the books in line with an attempt that is new or has changed. */
    void update(Attempt attempt, long now) {
        Seat seat = attempt.seat();
        if (seat == null) {
            var source = new Source(
                    attempt.pool(), attempt.id().run(), attempt.task().step());
            if (attempt.started() || attempt.exited()) {
                unclaimed.computeIfPresent(
                        source, (key, all) -> all.remove(attempt.id()) && all.isEmpty() ? null : all);
            } else {
                unclaimed.computeIfAbsent(source, it -> new HashSet<>()).add(attempt.id());
            }
        } else if (attempt.exited()) {
            load(attempt.pool(), seat.node()).release(seat, attempt.id(), now);
        } else {
            NodeLoad.SeatUse use = load(attempt.pool(), seat.node()).hold(seat, attempt.id());
            if (use.attempts.size() == 1 || attempt.phase() == Phase.RUNNING) {
                use.movedAt = now;
            }
        }
    }

    /** Why no node of the shape's pools could ever hold it, if that is so. */
    Optional<String> neverFits(Shape shape) {
        var offers = new StringJoiner("; ");
        for (String name : shape.pools()) {
            Pool pool = pools.get(name);
            if (pool == null) {
                offers.add("there is no pool '" + name + "' in the config");
                continue;
            }
            if (shape.couldFit(pool)) {
                return Optional.empty();
            }
            Pool.Queue queue = pool.queue();
            if (pool.nodes().stream().anyMatch(shape::couldFit)) {
                offers.add("pool '" + name + "' "
                        + (queue == null
                                ? "gives a task one node"
                                : queue.seconds() > 0 && shape.resources().seconds() > queue.seconds()
                                        ? "allows at most " + Quantities.formatSeconds((double) queue.seconds())
                                        : "has " + Quantities.count(queue.nodes(), "node")));
                continue;
            }
            Optional<Node> largest = pool.nodes().stream()
                    .max(Comparator.comparingInt((Node it) -> it.gpus().size()).thenComparingInt(Node::cpus));
            boolean narrowed = shape.visibleGpus() != null
                    && largest.filter(Node::followsShell).isPresent();
            offers.add(largest.map(it -> "the largest node of pool '" + name + "' has " + it.describe())
                            .orElse("pool '" + name + "' has no nodes")
                    + (narrowed ? ", and CUDA_VISIBLE_DEVICES allows only " + shape.visibleGpus() : ""));
        }
        return Optional.of("needs " + shape.resources().describe() + ", but " + offers);
    }

    /** How many offers wait for a pool to place them. */
    long unclaimed(String pool) {
        return unclaimed.entrySet().stream()
                .filter(it -> it.getKey().pool().equals(pool))
                .mapToLong(it -> it.getValue().size())
                .sum();
    }
}
