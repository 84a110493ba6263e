package dev.sortie.model.config;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What a pool's type has read of its keys. The methods tell the little that matters beyond that pool. */
public interface PoolSettings {
    /** A GPU that the config lists. {@code host} is empty for the server's own machine. */
    record ListedGpu(String host, String id) {}

    /** No other pool may hand these out. */
    default List<ListedGpu> listedGpus() {
        return List.of();
    }

    /** The teams that it names, which the config must have. */
    default Set<String> teams() {
        return Set.of();
    }

    /** How it logs in to a host of this name, so that a storage there is reached the same way. */
    default Optional<Login> loginTo(String host) {
        return Optional.empty();
    }
}
