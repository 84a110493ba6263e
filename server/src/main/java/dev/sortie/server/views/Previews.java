package dev.sortie.server.views;

import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.ResourcesView;
import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.Need;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.Task;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.state.Result;
import dev.sortie.server.loop.Backends;
import dev.sortie.server.runs.Cache;
import dev.sortie.server.runs.Run;
import dev.sortie.server.runs.Staging;
import dev.sortie.store.BlobStore;
import dev.sortie.store.Store;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Predicts what a submission would do, by following cache hits from step to step. */
public final class Previews {
    private static final int CHECKED_PER_STEP = 10_000;
    private static final int LISTED_PER_STEP = 1000;

    private final Run run;
    private final Cache cache;
    private final Backends backends;
    private final Staging staging;
    private final Map<TaskId, Tree> hits = new HashMap<>();
    private final Set<String> allCached = new HashSet<>();

    private Previews(Run run, Store store, Cache cache, Backends backends) {
        this.run = run;
        this.cache = cache;
        this.backends = backends;
        staging = new Staging(run, store.blobs(), task -> Optional.ofNullable(hits.get(task)));
    }

    public static Preview of(Run run, Store store, Cache cache, Backends backends) {
        var previews = new Previews(run, store, cache, backends);
        try (BlobStore.Lease lease = store.blobs().lease()) {
            return new Preview(
                    run.plan().name(),
                    run.plan().steps().stream()
                            .map(step -> previews.step(step, lease))
                            .toList());
        }
    }

    private Preview.StepPreview step(Step step, BlobStore.Lease lease) {
        TaskGraph graph = run.graph();
        int size = graph.size(step.name());
        var listed = new ArrayList<Preview.TaskPreview>();
        int cached = 0;
        for (TaskId id : graph.tasks(step.name()).limit(CHECKED_PER_STEP).toList()) {
            Task task = graph.task(id);
            String reason = predict(task, lease, listed.size() < LISTED_PER_STEP);
            cached += hits.containsKey(id) ? 1 : 0;
            if (listed.size() < LISTED_PER_STEP) {
                listed.add(new Preview.TaskPreview(
                        id, task.params(), ResourcesView.of(task.resources()), hits.containsKey(id), reason));
            }
        }
        if (cached == size) {
            allCached.add(step.name());
        }
        List<String> after = graph.stepsBefore(step.name());
        String command =
                step.listsTasks() ? "(each task has its own)" : step.job().run();
        var scripts = new LinkedHashMap<String, String>();
        for (String pool : step.job().pools()) {
            backends.cluster(pool)
                    .ifPresent(it -> scripts.put(
                            pool,
                            it.preview(run.graph().task(listed.get(0).task()).resources(), size)));
        }
        return new Preview.StepPreview(
                step.name(),
                size,
                Math.min(size, CHECKED_PER_STEP),
                cached,
                command,
                step.job().pools(),
                after,
                listed,
                scripts);
    }

    private String predict(Task task, BlobStore.Lease lease, boolean explain) {
        Optional<String> never = task.job().whyNotCacheable();
        if (task.job().reuse() == null && (never.isPresent() || !run.plan().cache())) {
            return never.orElse("--no-cache was given");
        }
        for (Input input : task.job().reuse() == null ? task.job().inputs() : List.<Input>of()) {
            Need from = input.from();
            Optional<TaskId> producer = from != null
                    ? run.graph().producer(task.id(), from)
                    : run.graph().previousRound(task.id()).filter(it -> input.kind() == Input.Kind.PREVIOUS);
            if (producer.isPresent()
                    ? !hits.containsKey(producer.get())
                    : from != null && !allCached.contains(from.step())) {
                return "depends on what " + producer.map(TaskId::toString).orElseGet(() -> "step " + from)
                        + " produces";
            }
        }
        try {
            Optional<Result> hit = cache.find(run, task, staging, lease);
            hit.ifPresent(result -> hits.put(task.id(), result.outputs()));
            if (hit.isPresent() || !explain) {
                return hit.map(Result::cache)
                        .map(it -> "the same as " + it.task() + " of " + it.run())
                        .orElse("");
            }
            return cache.candidates(run, task, task.job().pools(), null, staging).stream()
                    .findFirst()
                    .map(it -> cache.explainMiss(run, task, it, Long.MAX_VALUE))
                    .orElse("no node has its image yet");
        } catch (SortieException e) {
            return e.getMessage();
        }
    }
}
