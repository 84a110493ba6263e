package dev.sortie.model.plan;

import dev.sortie.model.TaskId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tells apart the tasks of a plan that differ in nothing but their place, such as three rows with the same values. Users
 * write those to get independent results, so one must never stand in for another.
 */
public final class Replicates {
    /** For each item, and for each listed value of each axis, how many equal ones come before it. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Ranks(int step, int[] items, List<int[]> axes) {}

    private final TaskGraph graph;
    private final Map<String, Ranks> steps = new ConcurrentHashMap<>();

    public Replicates(TaskGraph graph) {
        this.graph = graph;
    }

    /** Text that differs between a task and each of its replicates. It is empty for the first of them. */
    public String of(TaskId id) {
        Step step = graph.step(id.step());
        Ranks ranks = steps.computeIfAbsent(id.step(), it -> ranks(step));
        var text = new StringBuilder(graph.parent(id).map(this::of).orElse(""));
        append(text, "step", ranks.step());
        int index = (id.number() - 1) % graph.perParent(id.step());
        int stride = graph.perParent(id.step()) / Math.max(1, step.items().size());
        append(text, "item", step.items().isEmpty() ? 0 : ranks.items()[index / stride]);
        for (int i = 0; i < step.matrix().size(); i++) {
            Axis axis = step.matrix().get(i);
            stride /= axis.size();
            append(
                    text,
                    "axis " + axis.name(),
                    axis.values().isEmpty() ? 0 : ranks.axes().get(i)[index / stride % axis.size()]);
        }
        return text.toString();
    }

    private static void append(StringBuilder text, String dimension, int rank) {
        if (rank > 0) {
            text.append(dimension).append('=').append(rank).append(';');
        }
    }

    private Ranks ranks(Step step) {
        long equalSteps = graph.plan().steps().stream()
                .takeWhile(it -> !it.name().equals(step.name()))
                .filter(it -> it.spec().equals(step.spec())
                        && Objects.equals(it.each(), step.each())
                        && it.items().equals(step.items())
                        && it.matrix().equals(step.matrix()))
                .count();
        return new Ranks(
                (int) equalSteps,
                ranks(step.items().stream()
                        .map(it -> new SweepItem(null, it.params(), it.folder(), it.spec(), null))
                        .toList()),
                step.matrix().stream().map(it -> ranks(it.values())).toList());
    }

    private static int[] ranks(List<?> values) {
        var seen = new HashMap<Object, Integer>();
        return values.stream()
                .mapToInt(it -> seen.merge(it, 1, Integer::sum) - 1)
                .toArray();
    }
}
