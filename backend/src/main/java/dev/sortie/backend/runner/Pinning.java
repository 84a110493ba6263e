package dev.sortie.backend.runner;

import dev.sortie.backend.Launch;
import dev.sortie.model.RunId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * Finds the slots whose tasks are so short that they are better off on one CPU. Left alone, Linux starts each fork on
 * another CPU than its slot's, and the two waking each other across CPUs costs a fifth of such a task.
 */
final class Pinning {
    /** A task that runs this long is given all CPUs back. */
    static final long LOOSEN_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static final int SHORT_MILLIS = 5;
    /** How many tasks of a step are seen before it is judged, and about how many its average is of. */
    private static final int SAMPLE = 32;

    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The slot's rank among those that run short tasks, and their number. */
    record Place(int rank, int among) {
        static final Place FREE = new Place(0, 0);
    }

    private static final class Pace {
        final RunId run;
        final String step;
        int seen;
        double millis;
        long seenAt;

        Pace(Launch launch) {
            run = launch.id().run();
            step = launch.task().id().step();
        }

        boolean isOf(Launch launch) {
            return run.equals(launch.id().run())
                    && step.equals(launch.task().id().step());
        }
    }

    private final Map<Integer, Pace> paces = new TreeMap<>();
    private List<Integer> quick = List.of();

    void ended(int slot, Launch launch, long millis) {
        Pace pace = paces.get(slot);
        if (pace == null || !pace.isOf(launch)) {
            pace = new Pace(launch);
            paces.put(slot, pace);
        }
        pace.seen = Math.min(SAMPLE, pace.seen + 1);
        pace.millis += (millis - pace.millis) / pace.seen;
        pace.seenAt = System.nanoTime();
    }

    /** Brings the places up to date with the ends seen. */
    void review() {
        long now = System.nanoTime();
        paces.values().removeIf(it -> now - it.seenAt > RECENT_NANOS);
        quick = paces.entrySet().stream()
                .filter(it -> it.getValue().seen == SAMPLE && it.getValue().millis < SHORT_MILLIS)
                .map(Map.Entry::getKey)
                .toList();
    }

    Place place(int slot, Launch launch) {
        Pace pace = paces.get(slot);
        int rank = pace != null && pace.isOf(launch) ? quick.indexOf(slot) : -1;
        return rank < 0 ? Place.FREE : new Place(rank, quick.size());
    }
}
