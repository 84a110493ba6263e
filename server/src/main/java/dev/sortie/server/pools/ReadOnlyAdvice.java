package dev.sortie.server.pools;

import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.PlannedTask;
import dev.sortie.model.plan.Step;
import dev.sortie.server.launch.Run;
import dev.sortie.store.content.BlobStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Predicate;

/** Suggests {@code read_only} for a large input of which every slot gets a copy. */
final class ReadOnlyAdvice {
    private static final long LARGE_BYTES = 1L << 30;

    private final BlobStore blobs;
    /** Whether a pool gives read-only inputs as links. Elsewhere the key saves nothing. */
    private final Predicate<String> links;
    /** A running run is viewed again and again, and the tree of a large input may be long. */
    private final Map<Run, List<String>> given = Collections.synchronizedMap(new WeakHashMap<>());

    ReadOnlyAdvice(BlobStore blobs, Predicate<String> links) {
        this.blobs = blobs;
        this.links = links;
    }

    List<String> of(Run run) {
        return given.computeIfAbsent(
                run,
                key -> key.plan().steps().stream()
                        .flatMap(it -> of(key, it).stream())
                        .toList());
    }

    /** An input that the first and the last task have in common is taken to be shared. */
    private List<String> of(Run run, Step step) {
        int tasks = run.graph().size(step.name());
        if (tasks < 2) {
            return List.of();
        }
        PlannedTask first = run.graph().task(new TaskId(step.name(), 1));
        PlannedTask last = run.graph().task(new TaskId(step.name(), tasks));
        if (!first.spec().staged() || first.spec().scheduling().pools().stream().noneMatch(links)) {
            return List.of();
        }
        var advice = new ArrayList<String>();
        for (Input input : first.spec().data().inputs()) {
            if (input.kind().snapshotted()
                    && !input.linked()
                    && last.spec().data().inputs().contains(input)) {
                run.plan()
                        .tree(first, input)
                        .filter(it -> run.plan().tree(last, input).equals(Optional.of(it)))
                        .map(this::size)
                        .filter(it -> it >= LARGE_BYTES)
                        .ifPresent(
                                bytes -> advice.add(
                                        "step '" + step.name() + "' copies its input '" + input.name(first.params())
                                                + "' (" + Quantities.formatBytes(bytes)
                                                + ") for each task that runs at once; if tasks only read it, give it 'read_only: true'"));
            }
        }
        return advice;
    }

    /** A tree that can't be read fails its tasks, which say so. */
    private long size(Hash tree) {
        try {
            return blobs.tree(tree).size();
        } catch (IOException e) {
            return 0;
        }
    }
}
