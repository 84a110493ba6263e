package dev.sortie.model.api;

import dev.sortie.model.Hash;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A remote input for the server to bring into its store. The environment may hold credentials, and is not kept. The team chooses among datasets of one name. */
public record Fetch(
        String source,
        @Nullable Hash sha256,
        boolean extract,
        Map<String, String> environment,
        @Nullable String team) {

    /** Starts the source {@code RUN[/STEP]} for a run's snapshot, as {@code run://} does for its outputs. */
    public static final String CODE = "code://";

    /**
     * A line of the reply. The last has the tree, or the error.
     *
     * @param total 0 if unknown
     * @param version a git source's commit, a dataset's version or a model's id
     */
    public record Progress(
            long bytes,
            long total,
            @Nullable Hash tree,
            @Nullable String version,
            @Nullable ApiError error) {}

    @Override
    public String toString() {
        return "Fetch of " + source;
    }
}
