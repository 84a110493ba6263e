package dev.sortie.server.runs;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Value;
import dev.sortie.model.plan.Job;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.Task;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.state.CacheEntry;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.store.RunStore;
import dev.sortie.store.Store;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the results that stand in for the tasks of steps with {@code reuse}: those of the same step and parameters. */
public final class Reused {
    private record Index(Run run, String step, Map<Map<String, Value>, TaskId> tasks) {}

    private final Store store;
    private final LoadedRuns loadedRuns;
    private @Nullable Index last;

    public Reused(Store store, LoadedRuns loadedRuns) {
        this.store = store;
        this.loadedRuns = loadedRuns;
    }

    /** The plan with each such run named by its id. Refuses a task that has no result to take. */
    public Plan resolved(Plan plan, RunStore.Scope scope) {
        if (plan.steps().stream().flatMap(it -> it.jobs().stream()).allMatch(it -> it.reuse() == null)) {
            return plan;
        }
        UnaryOperator<Job> named = job -> job.reuse() == null
                ? job
                : job.reusing(store.runs().find(job.reuse(), scope).id().text());
        Plan resolved = plan.withSteps(
                plan.steps().stream().map(it -> it.withJobs(named)).toList());
        var graph = new TaskGraph(resolved);
        resolved.steps().stream()
                .filter(step -> step.jobs().stream().anyMatch(it -> it.reuse() != null))
                .flatMap(it -> graph.tasks(it.name()))
                .map(graph::task)
                .filter(it -> it.job().reuse() != null && earlier(it).isEmpty())
                .findFirst()
                .ifPresent(it -> {
                    throw SortieException.badInput(
                            "task " + it.id() + " is to reuse " + it.job().reuse()
                                    + ", where no task of that step with these parameters has succeeded; remove 'reuse' to run it");
                });
        return resolved;
    }

    /** Its cache key is its own, as nothing says that it would give these files. */
    Optional<Result> find(Run run, Task task, Hash identity) {
        return earlier(task).map(record -> {
            Result result = requireNonNull(record.result());
            Optional<CacheEntry> entry = Optional.ofNullable(result.cache());
            return result.withCache(new CacheEntry(
                    Hash.ofParts(List.of(run.id().text(), task.id().toString())),
                    identity,
                    entry.map(CacheEntry::ingredients).orElse(Map.of()),
                    new RunId(requireNonNull(task.job().reuse())),
                    record.id(),
                    entry.map(CacheEntry::log).orElse(null),
                    entry.map(CacheEntry::metrics).orElse(null)));
        });
    }

    private Optional<TaskRecord> earlier(Task task) {
        return store.runs()
                .get(new RunId(requireNonNull(task.job().reuse())))
                .map(loadedRuns::get)
                .flatMap(run -> twin(run, task).flatMap(it -> store.tasks().get(run.id(), it)))
                .filter(it -> it.state().successful());
    }

    /** Listed tasks may have the same parameters, so the one with the same number comes first. */
    private synchronized Optional<TaskId> twin(Run run, Task task) {
        String step = task.id().step();
        if (run.plan().steps().stream().noneMatch(it -> it.name().equals(step))) {
            return Optional.empty();
        }
        if (task.id().number() <= run.graph().size(step)
                && run.graph().task(task.id()).params().equals(task.params())) {
            return Optional.of(task.id());
        }
        if (last == null || !last.run().equals(run) || !last.step().equals(step)) {
            last = new Index(
                    run,
                    step,
                    run.graph()
                            .tasks(step)
                            .collect(Collectors.toMap(it -> run.graph().task(it).params(), it -> it, (a, b) -> a)));
        }
        return Optional.ofNullable(last.tasks().get(task.params()));
    }
}
