package dev.sortie.model.api;

import dev.sortie.model.RunId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a clone differs from its run. What is null or empty stays as it was.
 *
 * @param id the new run's, made up by the client, so that this is safe to repeat
 * @param settings as for {@code --set}
 * @param cache as for {@code --cache}
 * @param out the results folder; null leaves the results on the server
 * @param environment the submitting shell's
 * @param umask the submitting shell's
 */
public record CloneRequest(
        RunId id,
        Map<String, String> settings,
        List<String> pools,
        @Nullable String project,
        @Nullable Double budget,
        boolean cache,
        boolean noCache,
        @Nullable String out,
        Map<String, String> environment,
        @Nullable Integer umask) {
    /** A clone that reuses results only in the steps that say {@code cache: true}, or with {@code noCache} in none. */
    public CloneRequest(
            RunId id,
            Map<String, String> settings,
            List<String> pools,
            @Nullable String project,
            @Nullable Double budget,
            boolean noCache,
            @Nullable String out,
            Map<String, String> environment) {
        this(id, settings, pools, project, budget, false, noCache, out, environment, null);
    }

    @Override
    public String toString() {
        return "Clone as " + id;
    }
}
