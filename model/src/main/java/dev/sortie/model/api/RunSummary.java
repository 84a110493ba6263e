package dev.sortie.model.api;

import dev.sortie.model.RunId;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.RunState;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A run in a list of runs. */
public record RunSummary(
        RunId id,
        String name,
        String team,
        String user,
        RunState state,
        Counts counts,
        Instant submittedAt,
        @Nullable Instant endedAt) {}
