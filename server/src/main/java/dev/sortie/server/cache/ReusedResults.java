package dev.sortie.server.cache;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Value;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.PlannedTask;
import dev.sortie.model.plan.Replicates;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.CacheEntry;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.launch.Run;
import dev.sortie.store.Store;
import dev.sortie.store.records.RunStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the results that stand in for the tasks of steps with {@code reuse}: those of the same step and parameters. */
public final class ReusedResults {
    /** What makes tasks of two runs the same. */
    private record Key(Map<String, Value> params, String replicate) {
        Key(Run run, TaskId task) {
            this(run.graph().task(task).params(), run.replicates.of(task));
        }
    }

    private record Index(Run run, String step, Map<Key, TaskId> tasks) {}

    private final Store store;
    private final LoadedRuns loadedRuns;
    private @Nullable Index last;

    public ReusedResults(Store store, LoadedRuns loadedRuns) {
        this.store = store;
        this.loadedRuns = loadedRuns;
    }

    /** The plan with each such run named by its id. Refuses a task that has no result to take. */
    public Plan resolved(Plan plan, RunStore.Scope scope) {
        if (plan.steps().stream()
                .flatMap(it -> it.specs().stream())
                .allMatch(it -> it.caching().reuse() == null)) {
            return plan;
        }
        UnaryOperator<TaskSpec> named = spec -> spec.caching().reuse() == null
                ? spec
                : spec.reusing(
                        store.runs().find(spec.caching().reuse(), scope).id().text());
        Plan resolved = plan.withSteps(
                plan.steps().stream().map(it -> it.withSpecs(named)).toList());
        var graph = new TaskGraph(resolved);
        var replicates = new Replicates(graph);
        resolved.steps().stream()
                .filter(step ->
                        step.specs().stream().anyMatch(it -> it.caching().reuse() != null))
                .flatMap(it -> graph.tasks(it.name()))
                .map(graph::task)
                .filter(it -> it.spec().caching().reuse() != null
                        && earlier(it, replicates).isEmpty())
                .findFirst()
                .ifPresent(it -> {
                    throw SortieException.badInput(
                            "task " + it.id() + " is to reuse "
                                    + it.spec().caching().reuse()
                                    + ", where no task of that step with these parameters has succeeded; remove 'reuse' to run it");
                });
        return resolved;
    }

    /** Its cache key is its own, as nothing says that it would give these files. */
    Optional<Result> find(Run run, PlannedTask task, Hash identity) {
        return earlier(task, run.replicates).map(record -> {
            Result result = requireNonNull(record.result());
            Optional<CacheEntry> entry = Optional.ofNullable(result.cache());
            return result.withCache(new CacheEntry(
                    Hash.ofParts(List.of(run.id().text(), task.id().toString())),
                    identity,
                    entry.map(CacheEntry::ingredients).orElse(Map.of()),
                    new RunId(requireNonNull(task.spec().caching().reuse())),
                    record.id(),
                    entry.map(CacheEntry::log).orElse(null),
                    entry.map(CacheEntry::metrics).orElse(null)));
        });
    }

    private Optional<TaskRecord> earlier(PlannedTask task, Replicates replicates) {
        return store.runs()
                .get(new RunId(requireNonNull(task.spec().caching().reuse())))
                .map(loadedRuns::get)
                .flatMap(run -> counterpart(run, task.id(), new Key(task.params(), replicates.of(task.id())))
                        .flatMap(it -> store.tasks().get(run.id(), it)))
                .filter(it -> it.state().successful());
    }

    /** Listed tasks may have the same parameters, so the one with the same number comes first. */
    private synchronized Optional<TaskId> counterpart(Run run, TaskId task, Key key) {
        String step = task.step();
        if (run.plan().steps().stream().noneMatch(it -> it.name().equals(step))) {
            return Optional.empty();
        }
        if (task.number() <= run.graph().size(step) && new Key(run, task).equals(key)) {
            return Optional.of(task);
        }
        if (last == null || !last.run().equals(run) || !last.step().equals(step)) {
            last = new Index(
                    run,
                    step,
                    run.graph().tasks(step).collect(Collectors.toMap(it -> new Key(run, it), it -> it, (a, b) -> a)));
        }
        return Optional.ofNullable(last.tasks().get(key));
    }
}
