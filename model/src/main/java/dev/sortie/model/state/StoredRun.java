package dev.sortie.model.state;

import dev.sortie.model.plan.TaskGraph;
import java.util.List;
import java.util.function.Consumer;

/**
 * All that the scheduler needs to take a run up again.
 *
 * @param tasks hands over the task records one by one, without their results
 * @param resumable hands over, oldest first, at least the attempts of unfinished tasks that have {@code workspace: resume}
 * @param live the attempts that have not ended
 * @param lastAttempt the highest attempt number used so far
 */
public record StoredRun(
        RunRecord record,
        TaskGraph graph,
        Consumer<Consumer<TaskRecord>> tasks,
        Consumer<Consumer<Attempt>> resumable,
        List<Attempt> live,
        long lastAttempt) {
    public static StoredRun fresh(RunRecord record, TaskGraph graph) {
        return new StoredRun(record, graph, each -> {}, each -> {}, List.of(), 0);
    }
}
