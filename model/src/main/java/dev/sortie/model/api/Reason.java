package dev.sortie.model.api;

import dev.sortie.model.TaskId;
import dev.sortie.model.state.TaskState;
import org.jspecify.annotations.Nullable;

/**
 * Why tasks are as they are.
 *
 * @param task the task explained; when {@code tasks} is over 1, the first of that many in its step and state
 * @param fix what would change it, if anything
 */
public record Reason(
        TaskId task,
        int tasks,
        TaskState state,
        Code code,
        String reason,
        @Nullable String fix) {

    /** The kind of reason. Programs may rely on these names. */
    public enum Code {
        DEPENDENCY,
        RESOURCES,
        /** No node of its pools could hold it. */
        NO_FIT,
        PAUSED,
        NODE_SILENT,
        /** It waits for a job of a batch scheduler. */
        BATCH_QUEUE,
        STARTING,
        RUNNING,
        STOPPING,
        FAILED,
        CANCELLED,
        CACHE_HIT,
        CACHE_MISS,
        NOT_CACHEABLE
    }

    public Reason forTasks(int count) {
        return new Reason(task, count, state, code, reason, fix);
    }
}
