package dev.sortie.model.api;

import dev.sortie.model.TaskId;
import dev.sortie.model.state.Phase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** When and where a run's attempts ran. Of a large run it is a sample, spread evenly over each step. */
public record Timeline(List<Span> spans, boolean sampled) {
    /** An attempt that has started. Times are milliseconds since 1970. */
    public record Span(
            TaskId task,
            String node,
            Phase phase,
            long from,
            @Nullable Long to) {}
}
