package dev.sortie.scheduler;

import static dev.sortie.scheduler.Plans.step;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.RunId;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.Policy;
import dev.sortie.model.state.RunTerms;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.Test;

/** A week of a saturated lab of 128 GPUs. {@code -Dseeds=N} runs more seeds, and {@code -Dseed=N} replays one. */
class FairnessTest {
    private static final int NODES = 16;
    private static final long HOUR = 3_600_000;
    private static final long WEEK = 7 * 24 * HOUR;
    private static final Map<String, Integer> WEIGHTS = new TreeMap<>(Map.of("a", 3, "b", 2, "c", 1));
    private static final int RUNS_PER_USER = 6;

    @Test
    void sharesFollowWeightsGpusStayBusyAndNothingStarves() {
        long first = Long.getLong("seed", 1);
        var shareError = new DoubleSummaryStatistics();
        var busy = new DoubleSummaryStatistics();
        var hoursWaited = new DoubleSummaryStatistics();
        for (long seed = first;
                seed < first + (System.getProperty("seed") != null ? 1 : Integer.getInteger("seeds", 10));
                seed++) {
            var week = new Week(seed);
            week.run();
            double all = week.gpuMillis.values().stream().mapToDouble(it -> it).sum();
            WEIGHTS.forEach(
                    (team, weight) -> shareError.accept(Math.abs(week.gpuMillis.get(team) / all / (weight / 6.0) - 1)));
            busy.accept(all / (8.0 * NODES * week.lab.now));
            hoursWaited.accept(week.longestWait / (double) HOUR);
            String replay = "replay with -Dseed=" + seed;
            assertThat(shareError.getMax())
                    .as("a team's miss of its own share; " + replay)
                    .isLessThan(0.03);
            assertThat(busy.getMin()).as("GPUs busy; " + replay).isGreaterThan(0.95);
            assertThat(hoursWaited.getMax())
                    .as("hours that a user's oldest run went without a start; " + replay)
                    .isLessThan(18);
            assertThat(week.lab.recordedGpuSeconds.get("a") * 1000)
                    .as(replay)
                    .isCloseTo(week.gpuMillis.get("a"), Percentage.withPercentage(2));
        }
        System.out.printf(
                "share missed by at most %.4f; GPUs busy at least %.4f; longest wait %.1f h%n",
                shareError.getMax(), busy.getMin(), hoursWaited.getMax());
    }

    /** Each user keeps a backlog of runs, of tasks with 1, 2, 4 or 8 GPUs. Half state a time limit. One team may lean to large tasks. */
    private static final class Week {
        final Lab lab;
        final Map<String, Double> gpuMillis = new HashMap<>();
        long longestWait;
        private final SplittableRandom random;
        private final String leansLarge;
        private final Map<RunId, Integer> minutes = new HashMap<>();
        private final Map<RunId, Integer> unstarted = new HashMap<>();
        private final Map<Owner, List<RunId>> queued = new LinkedHashMap<>();
        private final Map<Owner, Long> oldestMovedAt = new HashMap<>();

        Week(long seed) {
            random = new SplittableRandom(seed);
            leansLarge = List.of("a", "b", "c", "none").get(random.nextInt(4));
            lab = new Lab(
                    NODES,
                    new Policy(
                            WEIGHTS.entrySet().stream()
                                    .collect(Collectors.toMap(
                                            Map.Entry::getKey,
                                            it -> new Policy.Team(it.getValue(), Amount.UNLIMITED, Map.of()))),
                            Policy.DEFAULT.halfLifeMillis()),
                    this::started);
            WEIGHTS.keySet()
                    .forEach(team -> IntStream.range(0, 1 + random.nextInt(3))
                            .forEach(i -> queued.put(new Owner(team, "u" + i), new ArrayList<>())));
        }

        void run() {
            while (lab.now < WEEK) {
                queued.forEach(this::topUp);
                lab.pass();
                long millis = lab.nextEnd() - lab.now;
                lab.gpusHeld.forEach((team, gpus) -> gpuMillis.merge(team, (double) gpus * millis, Double::sum));
                lab.advance();
                queued.keySet()
                        .forEach(it ->
                                longestWait = Math.max(longestWait, lab.now - oldestMovedAt.getOrDefault(it, 0L)));
            }
        }

        private void topUp(Owner owner, List<RunId> runs) {
            while (runs.size() < RUNS_PER_USER) {
                int gpus = owner.team().equals(leansLarge) && random.nextBoolean() ? 8 : 1 << random.nextInt(4);
                int limit = 20 + random.nextInt(160);
                int tasks = 1 + random.nextInt(20);
                Plans.Builder step = step("s").tasks(tasks).asks("gpus", gpus).asks("cpus", 4 * gpus);
                RunId run =
                        lab.submit(RunTerms.of(owner), random.nextBoolean() ? step.asks("time", limit + "m") : step);
                minutes.put(run, limit);
                unstarted.put(run, tasks);
                runs.add(run);
            }
        }

        private long started(Attempt attempt) {
            RunId run = attempt.id().run();
            Owner owner = lab.runs.get(run).terms().owner();
            if (queued.get(owner).get(0).equals(run)) {
                oldestMovedAt.put(owner, lab.now);
            }
            if (unstarted.merge(run, -1, Integer::sum) == 0) {
                queued.get(owner).remove(run);
            }
            return (long) (minutes.get(run) * 60_000L * (0.4 + 0.6 * random.nextDouble()));
        }
    }
}
