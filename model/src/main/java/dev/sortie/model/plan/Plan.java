package dev.sortie.model.plan;

import dev.sortie.model.Hash;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An experiment as the server takes it.
 *
 * @param steps each after those that it needs
 * @param trees the snapshot: hashes of stored {@link Tree}s, under the keys of {@link TreeKeys}
 * @param commits the commit that each git input was taken at, by its address
 * @param reuse whether earlier results may stand in for tasks
 * @param budget the cost at which nothing more starts on pools that have prices
 */
public record Plan(
        String name,
        List<Step> steps,
        Origin origin,
        Map<String, Hash> trees,
        Map<String, String> commits,
        boolean reuse,
        @Nullable Double budget) {
    public Plan {
        steps = List.copyOf(steps);
        trees = Collections.unmodifiableMap(new TreeMap<>(trees));
        commits = Collections.unmodifiableMap(new TreeMap<>(commits));
    }

    /** Every pool that a task may run on. */
    public Set<String> pools() {
        return steps.stream()
                .flatMap(step -> step.jobs().stream())
                .flatMap(job -> job.pools().stream())
                .collect(Collectors.toSet());
    }

    public Plan withSnapshot(Map<String, Hash> snapshot, Map<String, String> takenAt) {
        return new Plan(name, steps, origin, snapshot, takenAt, reuse, budget);
    }

    /** The names of all its secrets. */
    public List<String> secrets() {
        return steps.stream()
                .flatMap(step -> step.jobs().stream())
                .flatMap(job -> job.secrets().stream())
                .distinct()
                .toList();
    }

    public Plan withBudget(double limit) {
        return new Plan(name, steps, origin, trees, commits, reuse, limit);
    }
}
