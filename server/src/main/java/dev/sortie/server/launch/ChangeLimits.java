package dev.sortie.server.launch;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Glob;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Step;
import dev.sortie.store.Store;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts what a run's tasks have had collected beyond their declared outputs. Only a task's last attempt counts. */
final class ChangeLimits {
    private final Map<TaskId, Long> byTask = new HashMap<>();
    private boolean restored;
    private long used;

    /** As {@link Launch.ChangeLimit#fit}. What the store's disk has no room for does not fit either, so no task waits or fails for it. */
    synchronized int fit(Run run, Store store, long limit, TaskId task, List<Long> sizes) {
        if (!restored && !sizes.isEmpty()) {
            restore(run, store);
        }
        long room =
                sizes.isEmpty() ? 0 : Math.min(limit - used + byTask.getOrDefault(task, 0L), BoundedBlobs.room(store));
        long bytes = 0;
        int count = 0;
        while (count < sizes.size() && sizes.get(count) <= room - bytes) {
            bytes += sizes.get(count++);
        }
        count(task, bytes);
        return count;
    }

    /** Counts what an earlier server has collected. */
    private void restore(Run run, Store store) {
        for (Step step : run.plan().steps()) {
            store.tasks().ofStep(run.id(), step.name()).forEach(task -> {
                if (task.result() != null && !task.result().outputs().isEmpty()) {
                    List<Glob> declared = run.graph().task(task.id()).outputGlobs();
                    count(
                            task.id(),
                            task.result()
                                    .outputs()
                                    .filter(path -> declared.stream().noneMatch(it -> it.covers(path)))
                                    .size());
                }
            });
        }
        restored = true;
    }

    private void count(TaskId task, long bytes) {
        used += bytes - requireNonNullElse(bytes == 0 ? byTask.remove(task) : byTask.put(task, bytes), 0L);
    }
}
