package dev.sortie.model.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A running server.
 *
 * @param background whether a command started it, in which case it exits when idle
 * @param builtAt when its program was built
 * @param waiting why it serves no requests, if so: it stands by, or its store is away
 */
public record ServerStatus(
        long pid,
        String url,
        String host,
        String version,
        boolean background,
        Instant builtAt,
        @Nullable String waiting) {}
