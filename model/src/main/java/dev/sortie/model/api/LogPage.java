package dev.sortie.model.api;

import dev.sortie.model.TaskId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The starts of the latest logs of some tasks of a step. Tasks that have had no attempt are left out.
 *
 * @param continuesAfter the task number after which the next page starts, or null if this is the last
 */
public record LogPage(List<Entry> logs, @Nullable Integer continuesAfter) {
    public record Entry(TaskId task, LogChunk start) {}

    public LogPage {
        logs = List.copyOf(logs);
    }
}
