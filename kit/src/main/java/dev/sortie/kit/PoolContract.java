package dev.sortie.kit;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.RunId;
import dev.sortie.model.Value;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.api.TaskView;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What must also hold where tasks run on a node's own disk. The pool has two CPUs and the GPUs 0 and 1 on one node. */
public abstract class PoolContract extends WorkspaceContract {
    private final Harness sortie;
    private final String pool;

    public PoolContract(Harness sortie, String pool) {
        super(sortie, pool);
        this.sortie = sortie;
        this.pool = pool;
    }

    List<String> whyNoGpuIsFree(RunId run) {
        return List.of("0 of 2 GPUs free", "it starts as tasks of " + run + " end");
    }

    @Test
    @Tag("costly")
    void theDigitsExampleRunsAndIsThenAllCached() {
        sortie.copyExample("digits");
        String table = sortie.run("run", "--pool", pool).ok().out();
        assertThat(table)
                .containsPattern("score.1 +succeeded +10 +0.1 +1 +0.96 ")
                .containsPattern("score.6 +succeeded +10 +1e-4 +2 +0.7244 ");
        RunView again = sortie.finish(0, "--pool", pool);
        assertThat(again.counts().cached()).isEqualTo(14);
        assertThat(out("report/report.md")).content().contains("| 0.1 | 1 | 0.96 |");
        assertThat(sortie.run("logs", "last", "train.2").ok().out()).contains("epoch 10: loss");
    }

    @Test
    void aRetryThatResumesFindsItsCheckpointAndKeepsItsMetrics() throws IOException {
        experiment("""
                resumed:
                  retries: 2
                  workspace: resume
                  run: |
                    echo x >> checkpoint; n=$(($(wc -l < checkpoint)))
                    echo "{\\"step\\": $n, \\"loss\\": $n, \\"only_$n\\": 1}" >> $SORTIE_METRICS; sleep 0.4; test $n = 3
                  outputs: [checkpoint]
                """);
        RunId run = sortie.finish(0).id();
        TaskView task = sortie.api().task(run, "resumed").view();
        assertThat(task.metrics()).containsKeys("only_1", "only_2", "only_3").containsEntry("loss", Value.of(3));
        assertThat(task.durationSeconds()).isGreaterThanOrEqualTo(1.2);
        try (InputStream report = sortie.api().report(run, TaskQuery.ALL)) {
            assertThat(new String(report.readAllBytes(), UTF_8)).as("the curve").contains("[1.0,2.0,3.0]");
        }
        assertThat(out("resumed/checkpoint")).hasContent("x\nx\nx");
    }

    @Test
    @Tag("costly")
    void aTaskWhoseRunnerIsFrozenIsLostAndRetried() throws IOException {
        sortie.configure(Files.readString(sortie.home.resolve("config.yaml"))
                .replaceAll("(?m)^(  " + pool + ": \\{)(?!.*lost_after)", "$1lost_after: 3s, "));
        String time = Harness.longSleep();
        experiment("s: {run: 'if mkdir $SHARED/once; then sleep %s; fi'}".formatted(time));
        RunId run = sortie.submit();
        until(() -> Harness.processesWith(time).size() == 1);
        ProcessHandle slot = Harness.processesWith(time)
                .get(0)
                .parent()
                .orElseThrow()
                .parent()
                .orElseThrow();
        Harness.system("kill -STOP " + slot.pid());
        sortie.run("wait").ok();
        assertThat(sortie.api().task(run, "s").attempts().get(0).failure().message())
                .contains("was lost", "frozen");
        assertThat(Harness.processesWith(time)).isEmpty();
    }

    @Test
    void noOrderKeepsASecretOnceItHasBeenRead() {
        sortie.environment.put("TOKEN", "hunter3-hunter3");
        experiment(
                "s: {secrets: [TOKEN], env: {A: é日}, run: 'test -s $SORTIE_SLOT/orders; ! grep -q hunter3 $SORTIE_SLOT/orders'}");
        sortie.finish(0);
    }

    @Test
    @Tag("costly")
    void gcSparesARunningTaskAndRemovesTheWorkspaceOfAFailedOne() {
        awaitWholePool();
        experiment("""
                failed: {run: exit 1}
                running: {run: 'echo kept > out; %s', outputs: [out]}
                """.formatted(gate("go")));
        sortie.run("gc").ok();
        RunId run = sortie.submit("--out", "out");
        until(() -> sortie.counts(run).failed() == 1 && sortie.counts(run).running() == 1);
        sortie.run("gc").ok();
        sortie.open("go");
        sortie.run("wait").exits(1);
        assertThat(out("running/out")).hasContent("kept");
        until(() -> sortie.api().gc(null).workspaces() > 0);
    }

    @Test
    void eachTaskSeesOnlyItsOwnGpusAndItsThreadCount() {
        experiment("""
                gpu:
                  matrix: {i: 1..3}
                  resources: {gpus: 1}
                  run: echo "$CUDA_VISIBLE_DEVICES" >> "$SHARED/gpus"; %s
                wide:
                  after: gpu
                  resources: {cpus: 2}
                  run: echo "[$CUDA_VISIBLE_DEVICES] $OMP_NUM_THREADS $MKL_NUM_THREADS"
                """.formatted(gate("go")));
        RunId run = sortie.submit();
        until(() -> sortie.lines("gpus").size() == 2 && sortie.counts(run).running() == 2);
        assertThat(sortie.lines("gpus")).containsExactlyInAnyOrder("0", "1");
        assertThat(sortie.run("pools").ok().out()).contains(run + "/gpu.1", run + "/gpu.2");
        assertThat(sortie.run("why", "last", "gpu.3").ok().out()).contains(whyNoGpuIsFree(run));
        sortie.open("go");
        sortie.run("wait").ok();
        assertThat(sortie.run("logs", "last", "wide").ok().out()).isEqualTo("[] 2 2\n");
    }
}
