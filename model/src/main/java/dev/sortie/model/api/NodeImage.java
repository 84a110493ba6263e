package dev.sortie.model.api;

import org.jspecify.annotations.Nullable;

/** An image that a node has; or, with no name, why the node could not be asked. */
public record NodeImage(
        String pool,
        String node,
        @Nullable String name,
        @Nullable String id,
        long bytes,
        @Nullable String problem) {}
