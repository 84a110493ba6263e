package dev.sortie.model.state;

import dev.sortie.model.TaskId;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a task. Only a task that has had an attempt end, hit the cache or was cancelled by name has one;
 * the state of any other follows from the plan.
 *
 * @param failures how often the task itself has failed
 * @param losses how often it was lost through no fault of its own
 * @param evictions how often it had to give way
 */
public record TaskRecord(
        TaskId id,
        TaskState state,
        int failures,
        int losses,
        int evictions,
        @Nullable Result result) {}
