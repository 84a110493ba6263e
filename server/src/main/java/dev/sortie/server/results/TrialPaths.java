package dev.sortie.server.results;

import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Dependency;
import dev.sortie.model.plan.TaskGraph;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the paths through a graph. One ends at each task that no other needs by name, and has all that this came from. A
 * single task that gathers a sweep ends no path of its own, but joins those of the tasks that it gathers.
 */
final class TrialPaths {
    private static final int MOST_TASKS = 200_000;

    private record Path(Map<String, TaskId> tasks, Set<String> gathered) {}

    private final TaskGraph graph;

    private TrialPaths(TaskGraph graph) {
        this.graph = graph;
    }

    static boolean canTrace(TaskGraph graph) {
        return graph.plan().steps().stream()
                        .mapToLong(it -> graph.size(it.name()))
                        .sum()
                <= MOST_TASKS;
    }

    /** Each path's task by step. Of several tasks of one step, such as rounds, the last counts. */
    static List<Map<String, TaskId>> of(TaskGraph graph) {
        if (!canTrace(graph)) {
            throw SortieException.badInput("trials are worked out for runs of up to " + MOST_TASKS
                    + " tasks; use 'sortie results' on its last step");
        }
        return new TrialPaths(graph).all();
    }

    private List<Map<String, TaskId>> all() {
        var needed = new HashSet<TaskId>();
        tasks().forEach(task ->
                graph.needs(task).forEach(need -> one(task, need).ifPresent(needed::add)));
        Map<Boolean, List<Path>> summaries = tasks().filter(it -> !needed.contains(it))
                .collect(Collectors.partitioningBy(
                        it -> graph.size(it.step()) == 1
                                && !trace(it).gathered().isEmpty(),
                        Collectors.mapping(this::trace, Collectors.toList())));
        List<Path> paths = new ArrayList<>(summaries.getOrDefault(false, List.of()));
        for (Path summary : summaries.getOrDefault(true, List.of())) {
            paths.stream()
                    .filter(it -> !Collections.disjoint(it.tasks().keySet(), summary.gathered()))
                    .forEach(it -> summary.tasks().forEach(it.tasks()::putIfAbsent));
        }
        return paths.stream().map(Path::tasks).toList();
    }

    private Path trace(TaskId end) {
        var path = new Path(new HashMap<>(), new HashSet<>());
        var seen = new HashSet<>(Set.of(end));
        for (var next = new ArrayDeque<>(List.of(end)); !next.isEmpty(); ) {
            TaskId task = next.remove();
            path.tasks().merge(task.step(), task, (a, b) -> a.number() > b.number() ? a : b);
            for (Dependency need : graph.needs(task)) {
                one(task, need)
                        .ifPresentOrElse(
                                it -> Optional.of(it).filter(seen::add).ifPresent(next::add),
                                () -> path.gathered().add(need.step()));
            }
        }
        return path;
    }

    private Optional<TaskId> one(TaskId task, Dependency need) {
        return graph.producer(task, need)
                .or(() -> Optional.of(new TaskId(need.step(), 1)).filter(it -> graph.size(need.step()) == 1));
    }

    private Stream<TaskId> tasks() {
        return graph.plan().steps().stream().flatMap(it -> graph.tasks(it.name()));
    }
}
