package dev.sortie.model.api;

import dev.sortie.model.RunId;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.RunState;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A run in a list of runs. */
public record RunSummary(
        RunId id,
        Kind kind,
        String name,
        String team,
        String user,
        RunState state,
        Counts counts,
        Instant submittedAt,
        @Nullable Instant endedAt,
        @Nullable String project,
        List<String> pools,
        List<String> warnings) {
    /** Operations are listed beside runs, under kinds of their own. */
    public enum Kind {
        RUN,
        NOTEBOOK
    }
}
