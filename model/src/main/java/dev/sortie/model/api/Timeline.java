package dev.sortie.model.api;

import dev.sortie.model.TaskId;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** When and where a run's attempts ran. Of a large run it is a sample, spread evenly over each step. */
public record Timeline(List<Span> spans, boolean sampled) {
    /** An attempt that has started. */
    public record Span(
            TaskId task,
            String node,
            AttemptState state,
            Instant startedAt,
            @Nullable Instant endedAt) {}
}
