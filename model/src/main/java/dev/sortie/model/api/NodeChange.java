package dev.sortie.model.api;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an admin has laid over a node's config. What is null is as the config says. GPUs can only be withheld, by their ids. */
public record NodeChange(
        boolean drain,
        @Nullable Integer cpus,
        @Nullable String memory,
        List<String> withoutGpus,
        @Nullable String why) {
    public static final NodeChange NONE = new NodeChange(false, null, null, List.of(), null);

    public NodeChange {
        if ((cpus != null && cpus < 1) || (memory != null && Quantities.bytes(memory) < 1)) {
            throw SortieException.badInput(
                    "a node needs at least one CPU and some memory; to give it no work, drain it");
        }
    }
}
