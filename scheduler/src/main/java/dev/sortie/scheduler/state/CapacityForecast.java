package dev.sortie.scheduler.state;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Resources;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Seat;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/** When a node will have room for a shape if its tasks keep to their time limits, and what is free there then. */
public final class CapacityForecast {
    public static final long UNKNOWN = Long.MAX_VALUE;

    public final NodeLoad load;
    /** {@link #UNKNOWN} if a task without a time limit has to end first. */
    public final long readyAt;
    /** How many tasks have to end first. */
    public final int waitsFor;

    private final Resources wanted;
    private final Map<String, Integer> freeMilli = new HashMap<>();
    private long freeCpus;
    private long freeMemory;

    /** The node must be one that could hold the shape. */
    public CapacityForecast(NodeLoad load, Shape shape) {
        this.load = load;
        wanted = shape.resources();
        Node node = requireNonNull(load.node);
        freeCpus = (long) node.cpus() - load.cpus;
        freeMemory = node.memory() - load.memory;
        shape.usableGpus(node).forEach(gpu -> freeMilli.put(gpu.id(), Resources.WHOLE_GPU - load.milli(gpu)));
        var ending = new ArrayList<NodeLoad.SeatUse>();
        for (NodeLoad.SeatUse use : load.seats.values().stream()
                .sorted(Comparator.comparingLong(it -> it.until))
                .toList()) {
            if (!lacking().equals(Amount.NONE)) {
                ending.add(use);
                add(use.seat, 1);
            }
        }
        waitsFor = ending.size();
        readyAt = ending.isEmpty() ? 0 : ending.get(waitsFor - 1).until;
        if (readyAt == UNKNOWN) {
            // Any of them may end first, so only what is free now can be counted on.
            ending.forEach(use -> add(use.seat, -1));
        }
    }

    /** Whether a seat that is held until a time could put the shape's start off. */
    public boolean delayedBy(Seat seat, long until) {
        if (readyAt != UNKNOWN && until <= readyAt) {
            return false;
        }
        Amount before = lacking();
        add(seat, -1);
        Amount after = lacking();
        add(seat, 1);
        return !after.equals(before);
    }

    private Amount lacking() {
        long gpus = freeMilli.values().stream()
                .filter(it -> it >= wanted.milliPerGpu())
                .count();
        return new Amount(
                Math.max(0, wanted.cpus() - freeCpus),
                Math.max(0, wanted.gpuCount() - gpus),
                wanted.memory() == 0 ? 0 : Math.max(0, wanted.memory() - freeMemory));
    }

    private void add(Seat seat, int sign) {
        freeCpus += (long) sign * seat.cpus();
        freeMemory += sign * seat.memory();
        seat.gpus().forEach(gpu -> freeMilli.computeIfPresent(gpu, (id, free) -> free + sign * seat.milliPerGpu()));
    }
}
