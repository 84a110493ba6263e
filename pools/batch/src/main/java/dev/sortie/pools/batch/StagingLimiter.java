package dev.sortie.pools.batch;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Resources;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.runner.RunnerAttempt;
import dev.sortie.runner.staging.WorkspaceContents;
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
    private record Size(long own, List<Tree> shared) {}

    private final Set<RunnerAttempt> held = new LinkedHashSet<>();
    private final Map<RunnerAttempt, Size> sizes = new HashMap<>();
    /** How many of those attempts share each tree, which is on the cluster once. */
    private final Map<Tree, Integer> sharers = new HashMap<>();

    private final Map<Resources, Set<RunnerAttempt>> unqueued = new HashMap<>();
    private long ownBytes;
    private long sharedBytes;

    void add(RunnerAttempt attempt) {
        attempt.preparing = true;
        held.add(attempt);
        unqueued.computeIfAbsent(TaskQueue.kind(attempt), it -> new HashSet<>()).add(attempt);
    }

    /** Counts an attempt that an earlier server staged. */
    void adopt(RunnerAttempt attempt) {
        if (!sizes.containsKey(attempt)) {
            count(attempt, size(attempt));
        }
    }

    private void count(RunnerAttempt attempt, Size size) {
        sizes.put(attempt, size);
        ownBytes += size.own();
        size.shared().forEach(it -> sharedBytes += sharers.merge(it, 1, Integer::sum) == 1 ? it.size() : 0);
    }

    /** The next attempts to stage. One is let through whatever its size if nothing else waits, and a large input that it shares holds no other back. */
    List<RunnerAttempt> admit(long limit, int most) {
        var admitted = new ArrayList<RunnerAttempt>();
        for (Iterator<RunnerAttempt> next = held.iterator();
                next.hasNext() && admitted.size() < most && (ownBytes < limit || sizes.isEmpty());
                next.remove()) {
            RunnerAttempt attempt = next.next();
            Size size = size(attempt);
            if (!sizes.isEmpty()
                    && ownBytes + sharedBytes >= limit
                    && !sharers.keySet().containsAll(size.shared())) {
                break;
            }
            count(attempt, size);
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
        Size size = sizes.remove(attempt);
        if (size != null) {
            ownBytes -= size.own();
            size.shared()
                    .forEach(it -> sharedBytes -=
                            sharers.compute(it, (tree, count) -> requireNonNull(count) == 1 ? null : count - 1) == null
                                    ? it.size()
                                    : 0);
        }
    }

    private static Size size(RunnerAttempt attempt) {
        try {
            return attempt.launch.spec().staged()
                    ? new Size(
                            WorkspaceContents.own(attempt.launch).files().size(),
                            WorkspaceContents.shared(attempt.launch))
                    : new Size(0, List.of());
        } catch (SortieException | UncheckedIOException e) {
            // Staging meets the same failure, and reports it.
            return new Size(0, List.of());
        }
    }
}
