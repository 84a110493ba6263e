package dev.sortie.e2e.batch;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import dev.sortie.model.api.AttemptState;
import dev.sortie.model.api.TaskDetail;
import dev.sortie.model.state.Failure;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("testbed")
public class SlurmIT extends SlurmContract {
    public static final Cluster CLUSTER = slurm("TESTBED_SSH_CONFIG");

    @RegisterExtension
    static final Harness sortie = new Harness(CLUSTER::config).holding("tb-slurm");

    SlurmIT() {
        super(sortie, CLUSTER);
    }

    @Test
    void nearTheTimeLimitATaskIsWarnedAndGoesOnInTheNextJobIfItResumes() {
        sortie.configure("pools:\n" + CLUSTER.pool("c", "cpus: 2, time: 4s"));
        experiment("""
                resumed:
                  workspace: resume
                  run: test -e checkpoint && exit; trap 'echo saved > checkpoint; exit 0' TERM; sleep 600 & wait
                  outputs: [checkpoint]
                endless: {run: echo partial | tee result; sleep 600, outputs: [result], resources: {memory: 1GB}}
                """);
        RunId run = sortie.finish(1).id();
        assertThat(out("resumed/checkpoint")).hasContent("saved");
        assertThat(sortie.api().task(run, "resumed").attempts().get(0).failure().kind())
                .isEqualTo(Failure.Kind.EVICTED);
        assertThat(sortie.run("why", "last", "endless").ok().out()).contains("needs more time than a job has");
        sortie.run("pull", "--failed").ok();
        assertThat(List.of(out("failed/endless.1/result"), out("failed/endless.1/sortie.log")))
                .allSatisfy(it -> assertThat(it).content().startsWith("partial"));
    }

    @Test
    void whatCanNeverFitIsRefusedAndAHeldJobIsExplainedAndCancelled() {
        sortie.configure(
                "pools:\n" + CLUSTER.pool("c", "partition: short, priority: -5, directives: [--begin=now+3600]"));
        assertThat(sortie.run("run", "--pool", "c", "--time", "1h", "--", "true")
                        .exits(2)
                        .err())
                .contains("allows at most 1m");
        assertThat(sortie.run("run", "--pool", "c", "--cpus", "9", "--", "true")
                        .exits(2)
                        .err())
                .contains("has 8 CPUs");
        assertThat(sortie.run("run", "--dry-run", "--pool", "c", "--memory", "2GB", "--", "true")
                        .ok()
                        .out())
                .contains(
                        "#SBATCH --mem=2048M",
                        "#SBATCH --partition=short",
                        "#SBATCH --nice=5",
                        "#SBATCH --begin=now+3600");
        // The last test's job would take the task.
        awaitEmptyQueue();
        RunId run = sortie.submit("--pool", "c", "--", "true");
        until(() -> sortie.api().why(run, null).get(0).reason().contains("queued (BeginTime)"));
        sortie.run("cancel", "last").ok();
        awaitEmptyQueue();
    }

    @Test
    void aStepThatScancelSignalsHasNotSucceededThoughItExitsWithZero() {
        experiment("""
                signalled:
                  run: |
                    srun bash -c 'trap "exit 0" TERM; if mkdir $SHARED/once; then echo $SLURM_JOB_ID > $SHARED/job; sleep 600 & wait; fi'
                    echo after
                own:
                  after: signalled
                  run: |
                    echo "*** STEP 999999.0 ON node1 CANCELLED AT 2027-01-01T00:00:00 ***"
                    srun bash -c 'touch $SHARED/up; sleep 600' &
                    %s; kill $!; wait $! || true
                """.formatted(Harness.gate("up")));
        RunId run = sortie.submit();
        until(() -> sortie.lines("job").size() == 1);
        Harness.on("tb-slurm", "scancel --signal=TERM " + sortie.lines("job").get(0));
        sortie.run("wait").ok();
        assertThat(sortie.api().task(run, "signalled").attempts())
                .extracting(TaskDetail.AttemptView::state)
                .containsExactly(AttemptState.LOST, AttemptState.SUCCEEDED);
        assertThat(sortie.api().task(run, "own").attempts()).hasSize(1);
    }

    @Test
    void thePoolsKeysBeatTheProfilesVariablesAndSortiesOwnDirectivesYield() {
        awaitEmptyQueue();
        sortie.configure("pools:\n"
                + CLUSTER.pool(
                        "c",
                        "partition: gpu, time: 5m, directives: [--mem-per-cpu=700], login_command: 'export SBATCH_PARTITION=short SBATCH_TIMELIMIT=1 SBATCH_MEM_PER_NODE=50'")
                + CLUSTER.pool("bad", "directives: [--mem=100, --mem-per-cpu=100]"));
        experiment("""
                s:
                  resources: {memory: 500MB}
                  run: echo $SLURM_JOB_PARTITION $SLURM_MEM_PER_CPU $(squeue -h -j $SLURM_JOB_ID -o %l) > seen
                bad: {pool: bad, run: 'true'}
                """);
        RunId run = sortie.finish(1).id();
        assertThat(out("s/seen")).hasContent("gpu 700 5:00");
        assertThat(sortie.api().task(run, "bad").view().failure().message()).contains("refused", "mutually exclusive");
    }

    @Test
    void aTaskIsOneProcessWithAllItsCpusUnlessItAsksForRanks() {
        sortie.configure("pools:\n" + CLUSTER.pool("c", "cpus: 8"));
        experiment("""
                one: {matrix: {i: 1..2}, resources: {cpus: 4}, run: srun bash -c 'echo $OMP_NUM_THREADS $SLURM_CPUS_PER_TASK' > seen}
                two: {resources: {cpus: 6, ranks: 2}, run: srun bash -c 'echo $OMP_NUM_THREADS $SLURM_CPUS_PER_TASK' > seen}
                wide: {resources: {nodes: 2, cpus: 2, ranks: 1}, run: srun bash -c 'echo $SLURMD_NODENAME $OMP_NUM_THREADS' | sort > seen}
                counted: {resources: {cpus: 3}, env: {OMPI_MCA_oob_tcp_if_include: lo}, run: mpirun -np 3 hostname | wc -l > seen}
                """);
        assertThat(sortie.run("run", "--out", "out").ok().err())
                .contains("srun in step 'one' gets one rank per node, with all 4 CPUs")
                .doesNotContain("step 'two'", "step 'wide'", "step 'counted'");
        assertThat(out("one/2/seen")).hasContent("4 4");
        assertThat(out("two/seen")).hasContent("3 3\n3 3");
        assertThat(out("wide/seen")).hasContent("node1 2\nnode2 2");
        assertThat(out("counted/seen")).hasContent("3");
        assertThat(sortie.run("run", "--pool", "c", "--cpus", "3", "--ranks", "2", "--", "true")
                        .exits(2)
                        .err())
                .contains("3 CPUs can't be shared evenly among 2 ranks");
    }

    @Test
    void aGroupSizeFixesTheTasksPerJob() {
        sortie.configure("pools:\n" + CLUSTER.pool("c", "cpus: 2, group_size: 3"));
        experiment("s: {matrix: {i: 1..9}, run: echo $SLURM_JOB_ID >> $SHARED/jobs}");
        sortie.finish(0);
        assertThat(sortie.lines("jobs").stream()
                        .collect(Collectors.groupingBy(it -> it, Collectors.counting()))
                        .values())
                .containsExactly(3L, 3L, 3L);
    }

    @Test
    void aContainerRunsInsideAJobOnItsOwnGpu() {
        sortie.configure("pools:\n" + CLUSTER.pool("c", "partition: gpu"));
        sortie.finish(
                0,
                "--pool",
                "c",
                "--gpus",
                "1",
                "--image",
                Harness.testbed("TESTBED_APPTAINER_SANDBOX"),
                "--output",
                "o",
                "--",
                "echo $PWD $CUDA_VISIBLE_DEVICES > o");
        assertThat(out("main/o")).content().matches("/workspace \\d\n");
    }

    @Test
    void filesFollowARunFromPoolToPool() {
        experiment("""
                here: {pool: local, run: echo made > a, outputs: [a]}
                there: {inputs: {a: "here:a"}, run: echo $(cat a) on $SLURM_JOB_PARTITION > b, outputs: [b]}
                back: {pool: local, inputs: {b: "there:b"}, run: cp b c, outputs: [c]}
                """);
        sortie.finish(0);
        assertThat(out("back/c")).hasContent("made on gpu");
    }
}
