package dev.sortie.scheduler.state;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.plan.TreeKeys;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Where a step's ready tasks wait: first for the cache's answer, then in a lane. */
public final class StepQueue {
    record LaneKey(Shape shape, int priority, boolean tied) {}

    public final String name;
    final int position;
    /** Whether all its tasks belong in one lane. */
    final boolean uniform;

    public final NumberSet unchecked = new NumberSet();
    public final NumberSet checking = new NumberSet();
    public final Map<LaneKey, Lane> lanes = new LinkedHashMap<>();
    int inLanes;

    /** Names for the files that all its tasks start with: the same name means the same content. */
    final List<String> inputs;

    StepQueue(RunId run, Plan plan, Step step, int position) {
        inputs = step.listsTasks() ? List.of() : inputs(run, plan, step);
        this.name = step.name();
        this.position = position;
        this.uniform = !step.listsTasks() && !step.spec().resourcesVary();
    }

    private static List<String> inputs(RunId run, Plan plan, Step step) {
        TaskSpec spec = step.spec();
        Stream<String> snapshotted = Stream.concat(
                        Stream.of(TreeKeys.files(step, new TaskId(step.name(), 1))),
                        spec.data().inputs().stream().map(it -> TreeKeys.source(it.source(), it, spec)))
                .map(plan.trees()::get)
                .filter(Objects::nonNull)
                .map(Hash::hex);
        return Stream.concat(
                        snapshotted,
                        spec.data().inputs().stream()
                                .filter(it -> it.from() != null && step.each() == null)
                                .map(it -> run + "/" + it.from() + ":" + it.source()))
                .distinct()
                .toList();
    }
}
