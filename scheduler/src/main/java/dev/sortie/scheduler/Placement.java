package dev.sortie.scheduler;

import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Pool;
import dev.sortie.scheduler.NodeLoad.SeatUse;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Turns ready tasks into attempts. Short tasks are also offered ahead, behind a seat's running attempt, so that a slot
 * need not wait for a commit between two of them.
 */
final class Placement {
    /** How much expected work may queue on a seat, which is also how long it can delay more urgent work. */
    private static final int AHEAD_MILLIS = 800;

    private static final int MOST_AHEAD = 256;
    /** A seat that has not moved for this long gives its queue back. */
    static final int STALL_MILLIS = 1000;

    private final ReadyQueue queue;
    private final Capacity capacity;
    private final Attempts attempts;

    Placement(ReadyQueue queue, Capacity capacity, Attempts attempts) {
        this.queue = queue;
        this.capacity = capacity;
        this.attempts = attempts;
    }

    /** Places all that fits, and tells whether any attempt is queued behind another. */
    boolean pass(long now) {
        var blocked = new HashMap<String, Lane>();
        var shapes = new PriorityQueue<NavigableSet<Lane>>(Comparator.comparing(NavigableSet::first, Lane.ORDER));
        shapes.addAll(queue.shapes());
        for (NavigableSet<Lane> lanes = shapes.poll(); lanes != null; lanes = shapes.poll()) {
            Lane lane = lanes.first();
            Capacity.Room room = capacity.find(lane).orElse(null);
            if (room == null) {
                lane.shape.pools().forEach(pool -> blocked.putIfAbsent(pool, lane));
                continue;
            }
            Attempt attempt = attempts.offer(lane, room.pool(), room.seat(), now);
            if (room.seat() != null) {
                capacity.load(attempt.pool(), room.seat().node()).hold(room.seat(), attempt.id()).lane = lane;
            }
            if (!lanes.isEmpty()) {
                shapes.add(lanes);
            }
        }
        boolean queued = false;
        for (Pool pool : capacity.pools()) {
            queued |= offerAhead(pool, pool.paused() == null ? blocked.get(pool.name()) : null, now);
        }
        return queued;
    }

    /** Queues tasks of the lane that is next in this pool on the seats that the lane already has. */
    private boolean offerAhead(Pool pool, @Nullable Lane next, long now) {
        var open = new ArrayList<SeatUse>();
        boolean queued = false;
        for (NodeLoad load : capacity.loads(pool.name())) {
            for (SeatUse use : load.seats.values()) {
                queued |= use.attempts.size() > 1;
                if (now - use.movedAt > STALL_MILLIS || now < use.movedAt) {
                    recall(use, now);
                } else if (next != null && next.equals(use.lane) && load.node != null && load.closed() == null) {
                    open.add(use);
                }
            }
        }
        if (next == null || next.busyMillis < 0 || open.isEmpty()) {
            return queued;
        }
        int depth = 1 + (int) Math.min(MOST_AHEAD, AHEAD_MILLIS / Math.max(1, next.busyMillis));
        // Topping up only half-empty seats lets one commit serve many tasks.
        open.removeIf(use -> use.attempts.size() > (depth + 1) / 2);
        for (int level = 1; level < depth; level++) {
            for (SeatUse use : open) {
                if (use.attempts.size() <= level && !next.tasks.isEmpty()) {
                    attempts.offer(next, pool, use.seat, now);
                    queued = true;
                }
            }
        }
        return queued;
    }

    private void recall(SeatUse use, long now) {
        if (use.attempts.size() > 1) {
            use.lane = null;
            use.attempts.stream()
                    .skip(1)
                    .toList()
                    .forEach(id -> attempts.apply(attempts.get(id), Lifecycle.Signal.RECALL, null, now));
        }
    }
}
