package dev.sortie.scheduler;

import java.util.List;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Optional;
import java.util.HashMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.Comparator;
import java.util.function.Predicate;
import java.util.Map;
import java.util.ArrayDeque;
import static java.util.Objects.requireNonNull;

/**
 * In each pool, the first task that does not fit has a node kept for it. That is worked out afresh in each pass until it
 * has turned another task away. From then on it stands until its task starts, so that the wait is not wasted.
 */
final class Reservations {
    /**
     * After this long without a start, a user's first task gets the next reservation whatever their share. After this
     * long on a node with no end in sight, and then twice as long, a reservation takes in another node.
     */
    static final long PATIENCE_MILLIS = 2 * 3_600_000L;

    private static final int NODES_COMPARED = 16;

    /** A lane, and the nodes that are kept for its next task. */
    static final class Reservation {
        final Lane lane;
        final List<NodeLoad> nodes = new ArrayList<>();
        private long widenAt;

        Reservation(Lane lane) {
            this.lane = lane;
        }
    }

    private final Capacity capacity;
    private final Map<String, Reservation> standing = new TreeMap<>();
    private final Map<String, Reservation> tentative = new HashMap<>();
    /** By pool, the lanes of this pass that found no room and have not been considered for a reservation. */
    private final Map<String, Deque<Lane>> refused = new HashMap<>();

    Reservations(Capacity capacity) {
        this.capacity = capacity;
    }

    /** Starts a pass, and returns the lanes that go before all others. */
    List<Lane> begin(Predicate<Lane> outranked) {
        tentative.clear();
        refused.clear();
        Map.copyOf(standing).forEach((pool, it) -> {
            if (it.lane.tasks.isEmpty() || outranked.test(it.lane) || !it.nodes.stream().allMatch(load -> load.node != null && load.open() && it.lane.shape.couldFit(load.node))) {
                end(pool);
            }
        });
        return standing.values().stream().map(it -> it.lane).distinct().toList();
    }

    /** A lane has found no room in a pool. {@code urgent} lets it go before the others from the next pass on. */
    void refused(Lane lane, String pool, boolean urgent, long now) {
        refused.computeIfAbsent(pool, it -> new ArrayDeque<>()).add(lane);
        var reservation = new Reservation(lane);
        if (urgent && !standing.containsKey(pool) && !holds(lane) && widen(reservation, pool, now)) {
            standing.put(pool, reservation);
        }
    }

    /** Its task has started, or can't for another reason than room. */
    void release(Lane lane) {
        Map.copyOf(standing).forEach((pool, it) -> {
            if (it.lane.equals(lane)) {
                end(pool);
            }
        });
    }

    boolean allow(Lane lane, String pool, NodeIndex.Found found, long now) {
        Reservation reservation = of(pool, now).orElse(null);
        if (reservation == null || reservation.lane.equals(lane) || !reservation.nodes.contains(found.load())
                || !new Outlook(found.load(), reservation.lane.shape).delayedBy(found.seat(), lane.shape.endsBy(now, 1))) {
            return true;
        }
        standing.put(pool, reservation);
        return false;
    }

    /** The reservation that has turned a task away, if there is one. */
    Optional<Reservation> standing(String pool) {
        return Optional.ofNullable(standing.get(pool));
    }

    private Optional<Reservation> of(String pool, long now) {
        Reservation known = standing.getOrDefault(pool, tentative.get(pool));
        if (known != null && now >= known.widenAt && known.nodes.stream().allMatch(it -> new Outlook(it, known.lane.shape).readyAt == Outlook.UNKNOWN)) {
            widen(known, pool, now);
        }
        for (Deque<Lane> lanes = refused.get(pool); known == null && lanes != null && !lanes.isEmpty(); ) {
            var next = new Reservation(lanes.remove());
            if (!holds(next.lane) && widen(next, pool, now)) {
                tentative.put(pool, next);
                return Optional.of(next);
            }
        }
        return Optional.ofNullable(known);
    }

    /** Adds the node that will be ready first. One that lacks only disk or a GPU's memory is no use: no task's end is known to help. */
    private boolean widen(Reservation reservation, String pool, long now) {
        Shape shape = reservation.lane.shape;
        reservation.widenAt = now + (PATIENCE_MILLIS << Math.min(reservation.nodes.size(), 10));
        return capacity.index(pool).emptiest(shape, NODES_COMPARED).stream().filter(it -> !reservation.nodes.contains(it))
                .map(it -> new Outlook(it, shape)).filter(it -> it.waitsFor > 0 && shape.resources().disk() <= requireNonNull(it.load.node).freeDisk())
                .min(Comparator.<Outlook>comparingLong(it -> it.readyAt).thenComparingInt(it -> it.waitsFor).thenComparing(it -> it.load.name))
                .map(it -> reservation.nodes.add(it.load)).isPresent();
    }

    private boolean holds(Lane lane) {
        return Stream.concat(standing.values().stream(), tentative.values().stream()).anyMatch(it -> it.lane.equals(lane));
    }

    private void end(String pool) {
        tentative.remove(pool);
        requireNonNull(standing.remove(pool)).nodes.forEach(it -> capacity.index(pool).refile(it, true));
    }
}
