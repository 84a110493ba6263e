package dev.sortie.scheduler;

import static dev.sortie.scheduler.Plans.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Reason;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.Policy;
import dev.sortie.model.state.PoolLoad;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.RunTerms;
import dev.sortie.model.state.Usage;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RentingTest extends Rig {
    private static final Node SMALL = Plans.node("small", 2, 0);
    private static final Node LARGE = Plans.node("large", 8, 2);
    private static final RunTerms ME = Plans.of(Owner.NO_TEAM, "me");

    private void pools(List<Node> sizes, Set<String> singleUse, Node... rented) {
        scheduler.setPools(List.of(
                new PoolSnapshot("lab", "fake", "", List.of(Plans.node("box", 1, 0)), null, LOST_AFTER, null),
                new PoolSnapshot(
                        "burst",
                        "fake",
                        "",
                        List.of(rented),
                        null,
                        LOST_AFTER,
                        null,
                        new PoolSnapshot.Rental(sizes, Map.of("small", 1.0, "large", 8.0, "vm", 8.0), singleUse))));
    }

    private PoolLoad load() {
        return scheduler.loads(now).get("burst");
    }

    private Reason why(RunId run, String task) {
        return scheduler.explainer().pending(run, TaskId.parse(task), now);
    }

    @Test
    void onlyWhatFoundNoRoomIsWantedAndOnlyAfterItsWait() {
        pools(List.of(SMALL, LARGE), Set.of());
        RunId run = submit(
                step("cpu").tasks(4).on("lab", "burst").overflowAfter(60),
                step("gpu").asks("gpus", 1).on("lab", "burst"));
        assertThat(pass()).hasSize(1);
        assertThat(load().wants())
                .extracting(it -> it.tasks() + " " + it.sizes())
                .containsExactly("1 [large]");
        assertThat(why(run, "gpu.1").code()).isEqualTo(Reason.Code.RENTING);
        now += 60_000;
        pass();
        assertThat(load().wants())
                .extracting(it -> it.tasks() + " " + it.sizes())
                .containsExactly("1 [large]", "3 [small, large]");
        assertThatThrownBy(() -> submit(step("huge").asks("gpus", 3).on("burst")))
                .hasMessageContaining("has 8 CPUs, 2 GPUs");
    }

    @Test
    void noMoreIsWantedThanTheQuotaHolds() {
        pools(List.of(SMALL), Set.of());
        scheduler.setPolicy(new Policy(
                Map.of("red", new Policy.Team(1, new Amount(5, Amount.ANY, Amount.ANY), Map.of())), 60_000));
        submit(
                Plans.of("red", "ann"),
                step("a").tasks(3).on("lab", "burst"),
                step("b").tasks(100).on("lab", "burst"));
        pass();
        assertThat(load().wants().stream().mapToInt(PoolLoad.Want::tasks).sum()).isEqualTo(4);
    }

    @Test
    void aSingleUseNodeTakesOneAttemptAndIsBusyUntilItsOutputsAreIn() {
        pools(List.of(SMALL), Set.of("vm"), Plans.node("vm", 8, 0));
        submit(step("a").tasks(3).on("burst"));
        List<Attempt> started = pass();
        assertThat(started).hasSize(1);
        start(started.get(0));
        scheduler.observe(new Observation.Exited(started.get(0).id()), now);
        assertThat(pass()).isEmpty();
        assertThat(load().nodes()).containsEntry("vm", new PoolLoad.Use(true, now, true));
        end(started.get(0), null, 1);
        assertThat(pass()).isEmpty();
        assertThat(load().nodes()).containsEntry("vm", new PoolLoad.Use(false, now, true));
    }

    @Test
    void aRunAtItsBudgetKeepsToFreePoolsAndHoldsUpNoOther() {
        pools(List.of(LARGE), Set.of(), Plans.node("vm", 8, 2));
        RunId run = submit(
                ME,
                new TaskGraph(Plans.graph(
                                step("gpu").tasks(3).asks("gpus", 1).on("burst"),
                                step("cpu").tasks(2).on("lab", "burst").overflowAfter(3000))
                        .plan()
                        .withBudget(5)));
        List<Attempt> first = pass();
        assertThat(first).extracting(Attempt::price).containsExactly(0.0, 4.0, 4.0);
        first.forEach(this::start);
        now += Usage.HOUR_MILLIS;
        scheduler.observe(
                new Observation.Ended(
                        first.get(1).id(), new Result("vm", 1, now, 0, null, Tree.EMPTY, Map.of(), null), 9999),
                now);

        assertThat(pass()).isEmpty();
        assertThat(load().wants()).isEmpty();
        assertThat(scheduler.record(run).orElseThrow().cost()).isEqualTo(4);
        assertThat(why(run, "gpu.3").code()).isEqualTo(Reason.Code.BUDGET);
        assertThat(why(run, "cpu.2").reason())
                .contains("pool 'burst' is not used, as the run has spent 8.00 of its budget of 5.00");
        RunId other = submit(step("gpu").asks("gpus", 1).on("burst"));
        end(first.get(0), null, 9999);
        assertThat(pass())
                .extracting(it -> it.id().run() + " " + it.node())
                .containsExactly(run + " box", other + " vm");
    }
}
