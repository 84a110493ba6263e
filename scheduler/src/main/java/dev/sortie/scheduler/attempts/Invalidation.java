package dev.sortie.scheduler.attempts;

import dev.sortie.model.TaskId;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.TaskState;
import dev.sortie.scheduler.state.ActiveRun;
import dev.sortie.scheduler.state.ReadyQueue;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Runs again what was computed from a part of a step. With {@code tolerate}, tasks that wait for a whole step go on
 * without its failures. When a retry turns one of those into a success, all that followed is out of date.
 */
final class Invalidation {
    private final LiveAttempts attempts;
    private final ReadyQueue queue;
    private final Outbox outbox;

    Invalidation(LiveAttempts attempts, ReadyQueue queue, Outbox outbox) {
        this.attempts = attempts;
        this.queue = queue;
        this.outbox = outbox;
    }

    /** Finds what one more success in a step outdates, and returns what takes that back once the success is recorded. */
    Runnable beforeSuccessIn(ActiveRun run, String step) {
        Map<String, BitSet> dependents = run.progress.mayHaveUsedPartOf(step);
        Predicate<TaskId> outdated = task -> dependents.containsKey(task.step())
                && dependents.get(task.step()).get(task.number());
        if (dependents.isEmpty()) {
            return () -> {};
        }
        List<Attempt> live = attempts.matching(it -> it.id().run().equals(run.id()) && outdated.test(it.task()));
        boolean begun = !live.isEmpty()
                || run.workspaces.keySet().stream().anyMatch(outdated)
                || dependents.keySet().stream()
                        .flatMap(it -> run.progress.tasks(it, Invalidation::hasBegun))
                        .anyMatch(outdated);
        return begun ? () -> invalidate(run, dependents, outdated, live) : () -> {};
    }

    private static boolean hasBegun(TaskState state) {
        return state != TaskState.WAITING && state != TaskState.SKIPPED && state != TaskState.CANCELLED;
    }

    private void invalidate(
            ActiveRun run, Map<String, BitSet> dependents, Predicate<TaskId> outdated, List<Attempt> live) {
        live.forEach(attempts::supersede);
        run.spent.keySet().removeIf(outdated);
        run.workspaces.keySet().removeIf(outdated);
        var resuming = new ArrayList<String>();
        dependents.forEach((step, numbers) -> {
            for (int first = numbers.nextSetBit(0);
                    first >= 0;
                    first = numbers.nextSetBit(numbers.nextClearBit(first))) {
                outbox.change(new Change.ForgetTasks(run.id(), step, first, numbers.nextClearBit(first) - 1));
            }
            if (run.graph.step(step).specs().stream().anyMatch(TaskSpec::resumes)) {
                resuming.addAll(
                        numbers.cardinality() == run.graph.size(step)
                                ? List.of(step)
                                : numbers.stream()
                                        .mapToObj(it -> new TaskId(step, it).toString())
                                        .toList());
            }
        });
        run.record = run.record.withRestarts(run.record.restarts().outdating(resuming, run.lastAttempt));
        outbox.change(new Change.PutRun(run.record));
        run.progress = run.progress.without(
                outdated,
                run.record,
                run.current.values().stream().map(attempts::get).toList());
        run.queues.values().forEach(queue::clear);
        queue.addReady(run);
    }
}
