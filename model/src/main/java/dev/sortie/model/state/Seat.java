package dev.sortie.model.state;

import java.util.List;
import java.util.stream.Collectors;

/**
 * Resources set aside on a node, tied to one slot of its runner. The attempts of a seat run one after another.
 *
 * @param milliPerGpu how much of each of its GPUs the seat holds
 * @param cores the CPUs that its tasks are pinned to, if any
 */
public record Seat(
        String node, int slot, int cpus, long memory, List<String> gpus, int milliPerGpu, List<Integer> cores) {
    public Seat {
        gpus = List.copyOf(gpus);
        cores = List.copyOf(cores);
    }

    public String coreList() {
        return cores.stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    public Amount amount() {
        return new Amount(cpus, (long) gpus.size() * milliPerGpu, memory);
    }
}
