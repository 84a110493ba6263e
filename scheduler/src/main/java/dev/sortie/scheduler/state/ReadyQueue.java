package dev.sortie.scheduler.state;

import dev.sortie.model.TaskId;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.TaskState;
import dev.sortie.scheduler.lifecycle.Effect;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** All ready tasks that have no attempt, grouped by shape so that a pass costs what it places. */
public final class ReadyQueue {
    private static final int LOOKUP_BATCH = 256;
    /** The cache is asked only this far ahead of what runs, so a huge sweep costs nothing up front. */
    private static final int LOOKUP_AHEAD = 1024;

    private final Map<Shape, NavigableSet<Lane>> byShape = new LinkedHashMap<>();
    private final Map<StepQueue, ActiveRun> withUnchecked = new LinkedHashMap<>();

    private final List<Lane> unstamped = new ArrayList<>();
    private final Set<Lane> tied = new LinkedHashSet<>();

    /** Adds a task that has just become ready, unless it has an attempt; the cache is asked about it first. */
    public void addNew(ActiveRun run, TaskId task) {
        if (run.current.containsKey(task)) {
            return;
        }
        TaskSpec spec = run.graph.spec(task);
        if (spec.caching().reuse() != null || run.graph.plan().reuses(spec)) {
            StepQueue step = run.queue(task.step());
            step.unchecked.add(task.number());
            withUnchecked.put(step, run);
        } else {
            add(run, task);
        }
    }

    /** Adds all of a run's ready tasks. */
    public void addReady(ActiveRun run) {
        for (String step : run.queues.keySet()) {
            run.progress.tasks(step, TaskState.READY::equals).forEach(task -> addNew(run, task));
        }
    }

    /** Adds a task that has to run. */
    public void add(ActiveRun run, TaskId task) {
        Lane lane = run.lane(task);
        if (lane.tasks.isEmpty()) {
            unstamped.add(lane);
            if (lane.tied) {
                tied.add(lane);
            }
            byShape.computeIfAbsent(lane.shape, it -> new TreeSet<>(Lane.ORDER)).add(lane);
        }
        lane.tasks.add(task.number());
        lane.step.inLanes++;
    }

    public void remove(ActiveRun run, TaskId task) {
        StepQueue step = run.queue(task.step());
        if (!step.unchecked.remove(task.number()) && !step.checking.remove(task.number())) {
            remove(run.lane(task), task.number());
        }
    }

    public TaskId take(Lane lane) {
        int number = lane.tasks.first();
        remove(lane, number);
        return new TaskId(lane.step.name, number);
    }

    public void clear(StepQueue step) {
        step.unchecked.clear();
        step.checking.clear();
        step.inLanes = 0;
        for (Lane lane : step.lanes.values()) {
            lane.tasks.clear();
            unlist(lane);
        }
    }

    /** The lanes that have tasks, in order, per shape. */
    public Collection<NavigableSet<Lane>> shapes() {
        return byShape.values();
    }

    /** Notes the time for the lanes that have come to have tasks. */
    public void markWaitingSince(long now) {
        for (Lane lane : unstamped) {
            lane.readySince = now;
            lane.stalledSince = 0;
        }
        unstamped.clear();
    }

    /** Whether the lane's own user has put other work for its pools before it. */
    public boolean outranked(Lane lane) {
        return byShape.values().stream()
                .map(NavigableSet::first)
                .anyMatch(it -> it.priority > lane.priority
                        && it.shape.owner().equals(lane.shape.owner())
                        && !Collections.disjoint(it.shape.pools(), lane.shape.pools()));
    }

    /** At least how many tasks of a shape wait. */
    public int waiting(Shape shape) {
        return byShape.getOrDefault(shape, Collections.emptyNavigableSet()).stream()
                .limit(16)
                .mapToInt(it -> it.tasks.size())
                .sum();
    }

    /** The lanes whose tasks wait for the place that has their workspaces. */
    public List<Lane> tiedLanes() {
        return List.copyOf(tied);
    }

    public Stream<Lane> lanes() {
        return byShape.values().stream().flatMap(Set::stream);
    }

    /** The tasks that wait for the cache's answer and might then run on a pool. */
    public long awaitingCache(String pool) {
        return withUnchecked.entrySet().stream()
                .filter(it -> it.getValue()
                        .graph
                        .step(it.getKey().name)
                        .spec()
                        .scheduling()
                        .pools()
                        .contains(pool))
                .mapToLong(it -> it.getKey().unchecked.size())
                .sum();
    }

    public void lookUp(Consumer<Effect> effects) {
        withUnchecked.forEach((step, run) -> {
            if (step.checking.isEmpty() && step.inLanes < LOOKUP_AHEAD && !step.unchecked.isEmpty()) {
                var batch = new ArrayList<TaskId>();
                while (batch.size() < LOOKUP_BATCH && !step.unchecked.isEmpty()) {
                    int number = step.unchecked.first();
                    step.unchecked.remove(number);
                    step.checking.add(number);
                    batch.add(new TaskId(step.name, number));
                }
                effects.accept(new Effect.LookUp(run.id(), batch));
            }
        });
        withUnchecked.keySet().removeIf(step -> step.unchecked.isEmpty());
    }

    private void remove(Lane lane, int number) {
        if (lane.tasks.remove(number)) {
            lane.step.inLanes--;
            if (lane.tasks.isEmpty()) {
                unlist(lane);
            }
        }
    }

    private void unlist(Lane lane) {
        tied.remove(lane);
        Set<Lane> lanes = byShape.get(lane.shape);
        if (lanes != null && lanes.remove(lane) && lanes.isEmpty()) {
            byShape.remove(lane.shape);
        }
    }
}
