package dev.sortie.scheduler;

import static dev.sortie.scheduler.Plans.step;

import dev.sortie.model.state.Policy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Random;
import java.util.stream.IntStream;

/** Run by {@code bench/placement}. Times the scheduler alone, from empty nodes on, with a pass after every task's end. */
final class PlacementBenchmark {
    private static final int ROUNDS = 5;
    private static final int PLACEMENTS = 100_000;
    private static final int RUNS = 48;

    private PlacementBenchmark() {}

    public static void main(String[] arguments) {
        var small = new ArrayList<Double>();
        var large = new ArrayList<Double>();
        for (int round = 0; round <= ROUNDS; round++) {
            // The small lab is through a tenth of its queue as soon as the large one, so it is run that many more
            // times.
            double few = IntStream.range(0, 100)
                    .mapToDouble(seed -> micros(10_000, 50, PLACEMENTS / 100, seed))
                    .average()
                    .orElseThrow();
            double many = micros(1_000_000, 5000, PLACEMENTS, round);
            if (round > 0) {
                small.add(few);
                large.add(many);
            }
        }
        Collections.sort(small);
        Collections.sort(large);
        System.out.printf(
                "10,000 tasks on 50 nodes:        %.1f us per placement%n1,000,000 tasks on 5,000 nodes:  %.1f us per placement%nratio: %.2f (median of %d)%n",
                small.get(ROUNDS / 2), large.get(ROUNDS / 2), large.get(ROUNDS / 2) / small.get(ROUNDS / 2), ROUNDS);
    }

    private static double micros(int tasks, int nodes, int placements, long seed) {
        var random = new Random(seed);
        var lab = new Lab(nodes, Policy.DEFAULT, attempt -> 1_200_000 + random.nextInt(2_400_000));
        for (int run = 0; run < RUNS; run++) {
            int gpus = 1 << (run / 6 + run) % 4;
            lab.submit(
                    Plans.of("team" + run % 3, "user" + run % 2),
                    step("s")
                            .tasks(tasks / RUNS + 1)
                            .asks("gpus", gpus)
                            .asks("cpus", 4 * gpus)
                            .asks("time", "1h"));
        }
        long began = System.nanoTime();
        for (lab.pass(); lab.placed < placements; lab.pass()) {
            lab.advance();
        }
        return (System.nanoTime() - began) / 1000.0 / lab.placed;
    }
}
