package dev.sortie.pools.batch;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Resources;
import dev.sortie.model.SortieException;
import dev.sortie.runner.RunnerAttempt;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lets attempts be staged in order, while the workspaces that wait on the cluster stay within a limit. */
final class StagingLimiter {
    private final Set<RunnerAttempt> held = new LinkedHashSet<>();
    private final Map<RunnerAttempt, Long> sizes = new HashMap<>();
    private final Map<Resources, Set<RunnerAttempt>> unqueued = new HashMap<>();
    private long bytes;

    void add(RunnerAttempt attempt) {
        attempt.preparing = true;
        held.add(attempt);
        unqueued.computeIfAbsent(TaskQueue.kind(attempt), it -> new HashSet<>()).add(attempt);
    }

    /** Counts an attempt that an earlier server staged. */
    void adopt(RunnerAttempt attempt) {
        bytes += sizes.containsKey(attempt) ? 0 : sizes.computeIfAbsent(attempt, StagingLimiter::size);
    }

    /** The next attempts to stage. One is let through whatever its size if nothing else waits. */
    List<RunnerAttempt> admit(long limit, int most) {
        var admitted = new ArrayList<RunnerAttempt>();
        for (Iterator<RunnerAttempt> next = held.iterator();
                next.hasNext() && admitted.size() < most && (bytes < limit || sizes.isEmpty());
                next.remove()) {
            RunnerAttempt attempt = next.next();
            adopt(attempt);
            attempt.preparing = false;
            admitted.add(attempt);
        }
        return admitted;
    }

    boolean isEmpty() {
        return held.isEmpty() && sizes.isEmpty();
    }

    /** How many have been let through and are not yet queued. */
    int staging() {
        return unqueued.values().stream().mapToInt(Set::size).sum() - held.size();
    }

    int coming(Resources kind) {
        return unqueued.getOrDefault(kind, Set.of()).size();
    }

    void queued(RunnerAttempt attempt) {
        unqueued.computeIfPresent(
                TaskQueue.kind(attempt), (kind, all) -> all.remove(attempt) && all.isEmpty() ? null : all);
    }

    /** It has started, or never will. */
    void remove(RunnerAttempt attempt) {
        queued(attempt);
        held.remove(attempt);
        bytes -= requireNonNullElse(sizes.remove(attempt), 0L);
    }

    private static long size(RunnerAttempt attempt) {
        try {
            return attempt.launch.spec().staged()
                    ? attempt.launch.contents().get().files().size()
                    : 0;
        } catch (SortieException | UncheckedIOException e) {
            // Staging meets the same failure, and reports it.
            return 0;
        }
    }
}
