package dev.sortie.model.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A user's token. Only the reply that creates it has the {@code secret}; the server keeps its hash. */
public record Token(
        String id,
        String user,
        String label,
        Instant createdAt,
        @Nullable String secret) {
    @Override
    public String toString() {
        return "token " + id + " of " + user;
    }
}
