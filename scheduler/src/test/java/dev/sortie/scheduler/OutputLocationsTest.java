package dev.sortie.scheduler;

import static dev.sortie.scheduler.Plans.node;
import static dev.sortie.scheduler.Plans.step;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Result;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OutputLocationsTest extends Rig {
    /** Two producers run on "m" and "n", and each leaves a tiny file and a model of so many megabytes. Returns what then starts. */
    private List<Attempt> afterProducing(long onM, long onN, Plans.Builder reader) {
        pool(node("m", 2, 0), node("n", 2, 0));
        submit(step("make").tasks(2), reader);
        List<Attempt> producers = pass();
        assertThat(producers).extracting(Attempt::node).containsExactly("m", "n");
        succeed(producers.get(0), onM);
        succeed(producers.get(1), onN);
        return pass();
    }

    private void succeed(Attempt attempt, long megabytes) {
        var hash = new Hash("a".repeat(64));
        var outputs = new Tree(List.of(
                new Tree.Entry("model/weights", hash, megabytes << 20, 0644), new Tree.Entry("score", hash, 4, 0644)));
        scheduler.observe(
                new Observation.Ended(
                        attempt.id(), new Result(attempt.node(), 1, 2, 0, null, outputs, Map.of(), null), 60_000),
                now);
    }

    @Test
    void readersFillTheNodeThatMadeMostOfTheirInputAndThenDoNotWaitForIt() {
        assertThat(afterProducing(100, 900, step("read").tasks(3).reads("make", "model")))
                .extracting(Attempt::node)
                .containsExactly("n", "n", "m");
    }

    @Test
    void eachReaderFollowsItsOwnProducer() {
        assertThat(afterProducing(100, 900, step("read").each("make").tasks(2).reads("make", "model/*")))
                .extracting(Attempt::node)
                .containsExactly("m", "m", "n", "n");
    }

    @Test
    void onlyWhatATaskReadsCounts() {
        assertThat(afterProducing(100, 900, step("read").tasks(2).reads("make", "score")))
                .extracting(Attempt::node)
                .containsExactly("m", "n");
    }

    @Test
    void smallOutputsLeaveTheLoadSpread() {
        assertThat(afterProducing(1, 9, step("read").tasks(2).reads("make", "model")))
                .extracting(Attempt::node)
                .containsExactly("m", "n");
    }
}
