package dev.sortie.spec.step;

import dev.sortie.model.Hash;
import dev.sortie.model.plan.PlannedTask;
import dev.sortie.model.plan.TaskSpec;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a key of a step adds to a task's cache key. The server adds what takes the store or a node to know: the content of
 * files and inputs, the image's digest, the pool and the inherited variables.
 *
 * @param order its place in the explanation of a miss
 * @param id results store it, so it never changes
 * @param label what a user is told has changed
 * @param value empty where the key is at its default, so that a new key leaves the cache keys of earlier results as they are
 */
public record CacheIngredient(int order, String id, String label, Function<Subject, String> value) {
    /**
     * The task whose cache key is being worked out.
     *
     * @param environment the submitting shell's variables
     * @param replicate what tells it from tasks that are otherwise equal
     */
    public record Subject(PlannedTask task, Map<String, String> environment, String replicate) {
        TaskSpec spec() {
            return task.spec();
        }
    }

    /** Half of a SHA-256, since each result stores several of these and 128 bits are ample. Empty if there are no parts. */
    public static String digest(Stream<String> parts) {
        List<String> all = parts.toList();
        return all.isEmpty() ? "" : Hash.ofParts(all).hex().substring(0, 32);
    }
}
