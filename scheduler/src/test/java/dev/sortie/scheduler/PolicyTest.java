package dev.sortie.scheduler;

import static dev.sortie.scheduler.Plans.step;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.Reason;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Policy;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.model.state.RunState;
import dev.sortie.model.state.RunTerms;
import dev.sortie.model.state.Usage;
import dev.sortie.scheduler.lifecycle.Effect;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class PolicyTest extends Rig {
    private static final RunTerms RED = Plans.of("red", "ann");
    private static final RunTerms BLUE = Plans.of("blue", "bob");

    private Reason why(RunId run, String task) {
        return scheduler.explainer().pending(run, TaskId.parse(task), now);
    }

    private List<String> places() {
        return pass().stream()
                .map(it -> it.task() + " " + requireNonNullElse(it.node(), it.pool()))
                .toList();
    }

    @Test
    void teamsShareByWeightThenUsersAndNoPriorityJumpsThem() {
        pool(Plans.node("n", 8, 0));
        scheduler.setPolicy(new Policy(Map.of("red", new Policy.Team(3, Amount.UNLIMITED, Map.of())), 60_000));
        RunId pushy = submit(BLUE, step("bob").tasks(100).priority(99));
        submit(RED, step("ann").tasks(100).priority(5));
        submit(Plans.of("red", "al"), step("al").tasks(100));
        assertThat(pass().stream().collect(Collectors.groupingBy(it -> it.task().step(), Collectors.counting())))
                .isEqualTo(Map.of("bob", 2L, "ann", 3L, "al", 3L));
        assertThat(why(pushy, "bob.10").place()).isEqualTo(8);
    }

    @Test
    void theDominantResourceCounts() {
        pool(Plans.node("n", 16, 4));
        submit(RED, step("gpu").tasks(9).asks("gpus", 1).asks("cpus", 2));
        submit(BLUE, step("cpu").tasks(9).asks("cpus", 2));
        assertThat(pass())
                .extracting(it -> it.task().step())
                .filteredOn("gpu"::equals)
                .hasSize(3);
    }

    @Test
    void recordedUseCountsUntilItFades() {
        pool(Plans.node("n", 1, 0));
        now = 1000 * Usage.HOUR_MILLIS;
        scheduler.addPastUsage(new Usage(999, BLUE.owner(), "a", 7200, 0, 0), now);
        scheduler.addPastUsage(new Usage(900, RED.owner(), "a", 36_000, 0, 0), now);
        RunId blue = submit(BLUE, step("blue"));
        submit(RED, step("red").tasks(2));
        assertThat(places()).containsExactly("red.1 n");

        assertThat(why(blue, "blue.1"))
                .matches(it -> it.code() == Reason.Code.SHARE && it.reason().contains("team red"));
    }

    @Test
    void aQuotaHoldsATeamBackAndOthersGoOn() {
        pool(Plans.node("n", 8, 4));
        scheduler.setPolicy(new Policy(
                Map.of(
                        "red",
                        new Policy.Team(1, Amount.UNLIMITED, Map.of("a", new Amount(Amount.ANY, 1000, Amount.ANY)))),
                60_000));
        assertThatThrownBy(() -> submit(RED, step("s").asks("gpus", 2)))
                .hasMessageContaining("quota of 1 GPU on pool 'a'");
        RunId red = submit(RED, step("red").tasks(3).asks("gpus", 1));
        submit(BLUE, step("blue").tasks(3).asks("gpus", 1));
        assertThat(places()).containsExactlyInAnyOrder("red.1 n", "blue.1 n", "blue.2 n", "blue.3 n");
        assertThat(why(red, "red.2").code()).isEqualTo(Reason.Code.QUOTA);
    }

    @Test
    void aLargeTaskKeepsItsNodeAndOnlyWhatWontDelayItBackfills() {
        pool(Plans.node("n", 16, 4));
        submit(BLUE, step("held").asks("gpus", 2).asks("time", "1h"));
        Attempt held = pass().get(0);
        start(held);
        RunId big = submit(RED, step("big").asks("gpus", 4));
        RunId small = submit(
                BLUE,
                step("slow").asks("gpus", 1).asks("time", "2h"),
                step("endless").asks("gpus", 1),
                step("quick").asks("gpus", 1).asks("time", "30m"),
                step("cpu"));
        List<Attempt> backfilled = pass();
        assertThat(backfilled).extracting(it -> it.task().step()).containsExactlyInAnyOrder("quick", "cpu");
        assertThat(List.of(why(big, "big.1"), why(small, "slow.1")))
                .allMatch(it -> it.code() == Reason.Code.RESERVATION);
        end(held, null, 5000);
        assertThat(pass()).isEmpty();
        backfilled.forEach(it -> end(it, null, 5000));
        assertThat(places()).containsExactly("big.1 n");
    }

    @Test
    void aReservationBehindATaskThatNeverEndsTakesInAnotherNode() {
        pool(Plans.node("a", 2, 0), Plans.node("b", 2, 0));
        submit(BLUE, step("notebook").asks("host", "a"));
        submit(BLUE, step("small").tasks(1000).asks("host", "b"));
        var running = new ArrayDeque<>(
                pass().stream().filter(it -> it.node().equals("b")).toList());
        submit(RED, step("big").asks("cpus", 2));
        submit(BLUE, step("filler").asks("host", "a"));
        pass();
        for (int hours = 0; running.stream().noneMatch(it -> it.task().step().equals("big")); hours++) {
            assertThat(hours).isLessThan(6);
            now += 3_600_000;
            end(running.remove(), null, 3_600_000);
            running.addAll(pass());
        }
    }

    @Test
    void placementFollowsTheRulesWhateverTheOrderOfTheConfig() {
        var nodes = new ArrayList<>(List.of(
                Plans.node("cpu1", 4, 0),
                Plans.node("cpu2", 4, 0),
                Plans.node("large", 32, 8),
                Plans.node("small", 32, 2),
                Plans.node("theirs", 64, 1, new Node.Rules(Set.of("blue"), false, 9, false)),
                Plans.node("first", 64, 1, new Node.Rules(Set.of(), true, 5, false))));
        for (int seed = 0; seed < 10; seed++) {
            Collections.shuffle(nodes, new Random(seed));
            var rig = new PolicyTest();
            rig.pool(nodes.toArray(Node[]::new));
            rig.submit(RED, step("gpu").tasks(4).asks("gpus", 1));
            rig.submit(RED, step("cpu").tasks(3));
            rig.submit(RED, step("named").asks("host", "large"));
            assertThat(rig.places())
                    .as("seed %d", seed)
                    .containsExactly(
                            "gpu.1 first",
                            "gpu.2 small",
                            "gpu.3 small",
                            "gpu.4 large",
                            "cpu.1 cpu1",
                            "cpu.2 cpu2",
                            "cpu.3 cpu1",
                            "named.1 large");
            assertThatThrownBy(() -> rig.submit(RED, step("s").asks("cpus", 64)))
                    .hasMessageContaining("that it may use has 32 CPUs, 8 GPUs");
        }
    }

    @Test
    void nodesForOneTaskGiveTheSmallestThatFits() {
        var alone = new Node.Rules(Set.of(), false, 0, true);
        pool(Plans.node("a", 16, 0, alone), Plans.node("b", 2, 0, alone), Plans.node("c", 4, 0, alone));
        submit(step("s").tasks(3).asks("cpus", 3));
        assertThat(places()).containsExactly("s.1 c", "s.2 a");
    }

    @Test
    void aTieGoesToTheNodeThatHoldsTheInputs() {
        pool(Plans.node("a", 2, 0), Plans.node("b", 2, 0));
        submit(step("data").asks("host", "b"));
        end(pass().get(0), null, 5000);
        submit(step("data"));
        Attempt again = pass().get(0);
        assertThat(again.node()).isEqualTo("b");
        end(again, null, 5000);
        submit(step("other"));
        assertThat(places()).containsExactly("other.1 a");
    }

    @Test
    void tasksOverflowAfterTheirWaitAndComeBackWhenThereIsRoom() {
        scheduler.setPools(List.of(
                new PoolSnapshot("a", "fake", "", List.of(Plans.node("n", 1, 0)), null, LOST_AFTER, null),
                new PoolSnapshot(
                        "b",
                        "fake",
                        "",
                        List.of(Plans.node("kind", 1, 0)),
                        new PoolSnapshot.Queue(9, 0, 0),
                        LOST_AFTER,
                        null)));
        submit(step("s").tasks(2).on("a", "b").overflowAfter(60));
        Attempt first = pass().get(0);
        assertThat(awake(59_000)).isEmpty();
        Attempt overflowed = awake(2000).get(0);
        assertThat(overflowed.pool()).isEqualTo("b");
        end(first, null, 5000);
        pass();
        assertThat(told(Effect.Order.WITHDRAW)).extracting(Attempt::id).containsExactly(overflowed.id());
        scheduler.observe(new Observation.Withdrawn(overflowed.id()), now);
        assertThat(places()).containsExactly("s.2 n");
    }

    @Test
    void aRunWaitsForAnotherAndQueuedWorkCanBeMovedUp() {
        pool(Plans.node("n", 1, 0));
        RunId first = submit(RED, step("first"));
        RunId second = submit(RED.waitingFor(List.of(first)), step("second").priority(1));
        RunId third = submit(RED.waitingFor(List.of(second)), step("third"));
        RunId other = submit(RED, step("other"));
        Attempt running = pass().get(0);
        assertThat(running.id().run()).isEqualTo(first);
        scheduler.prioritize(other, null, 2, now);
        end(running, null, 5000);
        running = pass().get(0);
        assertThat(running.id().run()).isEqualTo(other);
        end(running, null, 5000);
        end(pass().get(0), Failure.Kind.EXIT, 5000);
        assertThat(pass()).isEmpty();
        assertThat(store.runs.get(third).state()).isEqualTo(RunState.CANCELLED);
    }

    @Test
    void aTeamThatHasUsedMuchStillGetsHalfItsShare() {
        pool(Plans.node("n", 8, 0));
        scheduler.addPastUsage(new Usage(0, BLUE.owner(), "a", 1e6, 0, 0), now);
        submit(RED, step("red").tasks(10_000));
        submit(BLUE, step("blue").tasks(100));
        assertThat(pass()).filteredOn(it -> it.task().step().equals("blue")).hasSize(2);
    }
}
