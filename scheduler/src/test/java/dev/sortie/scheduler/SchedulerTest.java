package dev.sortie.scheduler;

import static dev.sortie.scheduler.Plans.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Dependency;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Gpu;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.model.state.RunState;
import dev.sortie.model.state.TaskState;
import dev.sortie.scheduler.attempts.RetryPolicy;
import dev.sortie.scheduler.explain.Explainer;
import dev.sortie.scheduler.lifecycle.Effect;
import dev.sortie.scheduler.placement.Prefetch;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SchedulerTest extends Rig {
    @Test
    void sharesPackOntoOneGpuAndLeaveTheOtherWhole() {
        pool(Plans.node("n", 8, 2));
        submit(step("half").tasks(2).asks("gpus", "0.5"));
        submit(step("whole").tasks(2).asks("gpus", 1));
        assertThat(pass())
                .extracting(it -> it.task() + " " + it.seat().gpus())
                .containsExactly("half.1 [0]", "half.2 [0]", "whole.1 [1]");
    }

    @Test
    void memoryAndGpuTypeLimitWhatStarts() {
        pool(Plans.node("n", 8, 3));
        RunId big = submit(step("big").tasks(5).asks("memory", "3GB"));
        submit(step("typed").tasks(3).asks("gpus", 1).asks("gpu_type", "t4"));
        assertThat(pass())
                .extracting(it -> it.task() + " " + it.seat().gpus())
                .containsExactly("big.1 []", "big.2 []", "typed.1 [1]", "typed.2 [2]");
        assertThat(scheduler.explainer().pending(big, new TaskId("big", 5), now).reason())
                .contains("needs 1 CPU, 3 GB", "2 GB free", "2 tasks ahead");
    }

    @Test
    void aGpuBusyWithOthersAndAShortDiskArePassedOver() {
        pool(Plans.node("n", 8, 3));
        RunId run = submit(
                step("gpu").tasks(3).asks("gpus", 1).asks("gpu_memory", "8GB").asks("cpus", 2),
                step("disk").asks("disk", "11GB"));
        assertThat(pass())
                .extracting(it -> it.seat().gpus() + " on " + it.seat().cores())
                .containsExactly("[0] on [0, 1]", "[2] on [2, 3]");
        assertThat(scheduler
                        .explainer()
                        .pending(run, new TaskId("disk", 1), now)
                        .reason())
                .contains("11 GB of disk", "10 GB of disk free");
    }

    @Test
    void aRequestThatCanNeverFitIsRefused() {
        pool(Plans.node("n", 2, 1));
        assertThatThrownBy(() -> submit(step("s").asks("gpus", 2)))
                .hasMessageContainingAll("s.1 needs 1 CPU, 2 GPUs", "has 2 CPUs, 1 GPU (A100 with 16 GB)");
        assertThatThrownBy(() -> submit(step("s").on("b"))).hasMessageContaining("no pool 'b'");
    }

    @Test
    void priorityGoesBeforeAge() {
        pool(Plans.node("n", 2, 0));
        submit(step("old").tasks(5));
        submit(step("urgent").priority(1));
        assertThat(pass()).extracting(it -> it.task().toString()).containsExactly("urgent.1", "old.1");
    }

    @Test
    void aFailureSkipsItsDependentsAndNothingElse() {
        pool(Plans.node("n", 4, 0));
        RunId run = submit(
                step("train").tasks(2),
                step("score").each("train"),
                step("report").after(Dependency.all("score")));
        List<Attempt> train = pass();
        end(train.get(0), Failure.Kind.EXIT, 1000);
        end(train.get(1), null, 1000);
        List<Attempt> score = pass();
        assertThat(score).extracting(it -> it.task().toString()).containsExactly("score.2");
        assertThat(Explainer.dependency(run, scheduler.progress(run).orElseThrow(), new TaskId("report", 1))
                        .reason())
                .contains("score.1, which was skipped");
        end(score.get(0), null, 1000);
        pass();
        assertThat(Counts.sum(store.runs.get(run).steps().values()).describe())
                .isEqualTo("2 succeeded, 1 failed, 2 skipped");
    }

    @Test
    void lossesHaveABudgetApartFromRetries() {
        pool(Plans.node("n", 1, 0));
        RunId run = submit(step("s").retries(1));
        end(pass().get(0), Failure.Kind.EXIT, 1000);
        for (int i = 0; i < RetryPolicy.MAX_LOSSES; i++) {
            end(pass().get(0), Failure.Kind.LOST, 1000);
        }
        end(pass().get(0), Failure.Kind.EXIT, 1000);
        assertThat(pass()).isEmpty();
        assertThat(store.runs.get(run).state()).isEqualTo(RunState.FAILED);
    }

    @Test
    void aCancelledTaskHoldsItsSeatUntilItIsConfirmedGone() {
        pool(Plans.node("n", 1, 0));
        RunId run = submit(step("s").tasks(2));
        Attempt first = pass().get(0);
        start(first);
        scheduler.cancel(run, new Dependency("s", 1), now);
        assertThat(pass()).isEmpty();
        assertThat(told(Effect.Order.STOP)).hasSize(1);
        end(first, Failure.Kind.STOPPED, 1000);
        assertThat(pass()).hasSize(1);
    }

    @Test
    void aDayOfSleepDoesNotCountAgainstASilentNode() {
        pool(Plans.node("m", 1, 0), Plans.node("n", 1, 0));
        submit(step("s"));
        start(pass().get(0));
        scheduler.observe(new Observation.Silent("a", "m", "no route"), now);
        pass();
        now += Duration.ofDays(1).toMillis();
        assertThat(awake(LOST_AFTER / 2)).isEmpty();
        assertThat(awake(LOST_AFTER)).extracting(Attempt::node).containsExactly("n");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLostAttemptThatFinishedCountsUnlessItsRetryHasStarted(boolean retryStarted) {
        pool(Plans.node("m", 1, 0), Plans.node("n", 1, 0));
        RunId run = submit(step("s"));
        Attempt first = pass().get(0);
        start(first);
        scheduler.observe(new Observation.Silent("a", "m", "no route"), now);
        Attempt retry = awake(2 * LOST_AFTER).get(0);
        if (retryStarted) {
            start(retry);
        }
        scheduler.observe(new Observation.Heard("a", "m"), now);
        end(first, null, 1000);
        pass();
        assertThat(store.runs.get(run).state()).isEqualTo(retryStarted ? RunState.RUNNING : RunState.SUCCEEDED);
        assertThat(told(Effect.Order.STOP).contains(store.attempts.get(retry.id())))
                .isEqualTo(!retryStarted);
    }

    @Test
    void shortTasksAreOfferedAheadAndTakenBackFromBehindASlowOne() {
        pool(Plans.node("n", 1, 0));
        submit(step("s").tasks(100));
        end(pass().get(0), null, 10);
        List<Attempt> offered = pass();
        assertThat(offered)
                .hasSizeGreaterThan(5)
                .extracting(Attempt::seat)
                .containsOnly(offered.get(0).seat());
        start(offered.get(0));
        now += Prefetch.STALL_MILLIS + 1;
        assertThat(pass()).isEmpty();
        assertThat(told(Effect.Order.WITHDRAW)).hasSize(offered.size() - 1);
    }

    @ParameterizedTest
    @CsvSource({
        "disk, 1GB, 2, 9, true",
        "disk, 10GB, 2, 9, false",
        "gpu_memory, 1GB, 2, 9, true",
        "gpu_memory, 10GB, 2, 9, false",
        "disk, 1GB, 1, 10, false"
    })
    void aSeatsQueueIsToppedUpForAsLongAsItsNodeSuits(
            String resource, String amount, int cpusNext, long gigabytesNext, boolean suits) {
        pool(withFree(2, 10));
        submit(step("s").tasks(100).asks("gpus", 1).asks(resource, amount));
        end(pass().get(0), null, 100);
        List<Attempt> queued = pass();
        pool(withFree(cpusNext, gigabytesNext));
        queued.subList(0, queued.size() - 1).forEach(it -> end(it, null, 100));
        assertThat(pass()).hasSize(suits ? queued.size() - 1 : 0);
    }

    /** A node with that much free on its disk and on its one GPU. */
    private static Node withFree(int cpus, long gigabytes) {
        var gpu = new Gpu("0", "A100", "", 16L << 30, gigabytes << 30);
        return new Node("n", cpus, 0, List.of(gpu), false, "", gigabytes << 30, List.of(), true, null, Node.Rules.NONE);
    }

    @Test
    void theLastTasksOfASweepAreKeptForWhicheverSeatIsFreeFirst() {
        pool(Plans.node("n", 1, 0));
        submit(step("s").tasks(8));
        end(pass().get(0), null, 100);
        assertThat(pass())
                .as("of the seven that are left, all of which would fit")
                .hasSize(5);
    }

    @Test
    void aPoolThatPlacesWorkItselfGetsMoreOffersAsItClaimsThem() {
        scheduler.setPools(List.of(new PoolSnapshot(
                "a",
                "fake",
                "",
                List.of(Plans.node("kind", 1, 0)),
                new PoolSnapshot.Queue(3, 0, 0),
                LOST_AFTER,
                null)));
        submit(step("s").tasks(10));
        List<Attempt> offered = pass();
        assertThat(offered).hasSize(3).extracting(Attempt::node).containsOnlyNulls();
        scheduler.observe(new Observation.Started(offered.get(1).id(), "c17", now), now);
        assertThat(pass()).hasSize(1);
        assertThat(store.attempts.get(offered.get(1).id()).node()).isEqualTo("c17");
    }

    @Test
    void aSmallerConfigLetsRunningTasksEnd() {
        pool(Plans.node("n", 2, 0));
        submit(step("s").tasks(4));
        List<Attempt> running = pass();
        pool(Plans.node("n", 1, 0));
        end(running.get(0), null, 1000);
        assertThat(pass()).isEmpty();
        end(running.get(1), null, 1000);
        assertThat(pass()).hasSize(1);
    }

    @Test
    void aMillionTasksAreCancelledWithoutARecordEach() {
        pool(Plans.node("n", 1, 0));
        RunId run = submit(step("s").tasks(1_000_000));
        Attempt only = pass().get(0);
        scheduler.cancel(run, null, now);
        scheduler.observe(new Observation.Withdrawn(only.id()), now);
        pass();
        assertThat(store.runs.get(run).steps().get("s").cancelled()).isEqualTo(1_000_000);
        assertThat(store.tasks.get(run)).hasSize(1);
    }

    @Test
    void aTolerantStepStopsItsStragglersAndWhatWaitsForItGoesOn() {
        pool(Plans.node("n", 4, 0));
        RunId run = submit(
                step("sweep").tasks(4).tolerate("0.5", true), step("report").after(Dependency.all("sweep")));
        List<Attempt> all = pass();
        all.forEach(this::start);
        end(all.get(0), Failure.Kind.EXIT, 5000);
        end(all.get(1), null, 5000);
        assertThat(pass()).isEmpty();
        end(all.get(2), null, 5000);
        assertThat(pass()).isEmpty();
        assertThat(told(Effect.Order.STOP))
                .extracting(Attempt::id)
                .containsExactly(all.get(3).id());
        end(all.get(3), Failure.Kind.STOPPED, 5000);
        end(pass().get(0), null, 5000);
        pass();
        assertThat(store.runs.get(run).state()).isEqualTo(RunState.SUCCEEDED);
    }

    @Test
    void evictionsSpendNeitherRetriesNorLosses() {
        pool(Plans.node("n", 1, 0));
        RunId run = submit(step("s"));
        for (int i = 0; i < 2 * RetryPolicy.MAX_LOSSES; i++) {
            end(pass().get(0), Failure.Kind.EVICTED, 5000);
        }
        end(pass().get(0), null, 5000);
        pass();
        assertThat(store.tasks.get(run).values())
                .extracting(it -> List.of(it.state(), it.failures(), it.losses(), it.evictions()))
                .containsExactly(List.of(TaskState.SUCCEEDED, 0, 0, 10));
    }
}
