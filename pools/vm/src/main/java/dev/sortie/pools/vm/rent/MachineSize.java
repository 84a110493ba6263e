package dev.sortie.pools.vm.rent;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.state.Gpu;
import dev.sortie.model.state.Node;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A machine's capacity, with memory in bytes.
 *
 * @param gpuType empty if unknown
 * @param gpuMemory of each; 0 if unknown
 */
public record MachineSize(int cpus, long memory, int gpus, String gpuType, long gpuMemory) {
    public static final MachineSize NONE = new MachineSize(0, 0, 0, "", 0);

    /** With what the config states in place of what the provider said. */
    MachineSize overriddenBy(RentingConfig.Template stated) {
        return new MachineSize(
                requireNonNullElse(stated.cpus(), cpus),
                requireNonNullElse(stated.memory(), memory),
                requireNonNullElse(stated.gpus(), gpus),
                requireNonNullElse(stated.gpuType(), gpuType),
                gpuMemory);
    }

    /** {@link #NONE} gives a node on which anything might yet fit. */
    public Node node(String name, @Nullable String closed, Node.Rules rules) {
        List<Gpu> devices = IntStream.range(0, gpus)
                .mapToObj(it -> new Gpu(Integer.toString(it), gpuType, "", gpuMemory, gpuMemory))
                .toList();
        return new Node(name, cpus, memory, devices, false, "", 0, List.of(), !equals(NONE), closed, rules);
    }
}
