package dev.sortie.e2e.batch;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import dev.sortie.model.state.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** PBS Pro, Torque and LSF, from the login node. No real one can be had, so a script stands in for their commands. */
class StandInSchedulersIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    /** Returns the folder of its commands. */
    private static Path install(String type) throws IOException {
        Path commands = Files.createDirectory(sortie.shared.resolve(type));
        for (String name : List.of("qsub", "qstat", "qselect", "qdel", "bsub", "bjobs", "bkill")) {
            Files.createSymbolicLink(
                    commands.resolve(name), Harness.ROOT.resolve("e2e/src/test/resources/stand-in-scheduler"));
        }
        Files.writeString(
                sortie.shared.resolve(".bash_profile"),
                "PATH=" + commands + ":$PATH; _load() { export LOADED=$1; }; conda() { _load $2; }; rm() { :; }");
        sortie.environment.putAll(Map.of("HOME", sortie.shared.toString(), "OF_THE_SERVER", "leaked"));
        sortie.moveTo(sortie.newHome());
        return commands;
    }

    @Test
    void onLsfATaskGetsItsGraceAfterIntAndUsr2AndAnUnknownRefusalEndsOnceTheQueueIsEmpty() throws IOException {
        Path commands = install("lsf");
        String pool = "type: lsf, poll: 1s, idle: 0s, disk_delay: 0s, grace: 20s";
        sortie.configure("pools:\n  c: {" + pool + "}\n  odd: {" + pool + ", directives: [--refuse]}\n");
        sortie.experiment("""
                steps:
                  train:
                    pool: c
                    workspace: resume
                    run: |
                      test "$(cat saved 2>/dev/null | wc -l)" != 2 || exit 0
                      trap 'echo step >> saved; exit 143' TERM; echo $LSB_JOBID >> ~/jobs; sleep 600 & wait
                  odd: {pool: odd, after: train, run: 'true'}
                """);
        RunId run = sortie.submit("--out", "out");
        for (String cause : List.of("owner", "time")) {
            int job = cause.equals("owner") ? 0 : 1;
            until(() -> sortie.lines("jobs").size() > job);
            Harness.system("STAND_IN_END=" + cause + " " + commands + "/bkill "
                    + sortie.lines("jobs").get(job));
        }
        assertThat(sortie.run("wait").exits(1).out())
                .contains(
                        "odd.1 could not start: the scheduler refused its job: The site's filter turned this job down.");
        assertThat(sortie.folder.resolve("out/train/saved")).hasContent("step\nstep");
        assertThat(sortie.api().task(run, "train").attempts().subList(0, 2))
                .allSatisfy(it -> assertThat(it.failure().kind()).isEqualTo(Failure.Kind.EVICTED));
    }

    @ParameterizedTest
    @CsvSource({"pbs, qdel", "torque, qdel", "lsf, bkill"})
    void jobsAreSubmittedFollowedAndExplained(String type, String cancel) throws IOException {
        Path commands = install(type);
        String pool =
                "type: " + type + ", cpus: 2, gpus: 2, poll: 1s, idle: 0s, disk_delay: 1s, grace: 1s, max_jobs: 3";
        sortie.configure("pools:\n  c: {" + pool + ", partition: main}\n  wrong: {" + pool + ", partition: other}\n");
        sortie.experiment("""
                pool: c
                steps:
                  hungry: {run: touch ~/started; sleep 600, resources: {memory: 1GB}}
                  gpu:
                    matrix: {i: 1..6}
                    setup: conda activate cuda
                    resources: {gpus: 1}
                    run: echo "$LOADED${OF_THE_SERVER-} $CUDA_VISIBLE_DEVICES" >> ~/seen; until test -e ~/go; do sleep 0.05; done
                    priority: -1
                  refused: {pool: wrong, run: 'true', priority: -2}
                """);
        RunId run = sortie.submit();
        until(() -> sortie.lines("seen").size() == 2 && Files.exists(sortie.shared.resolve("started")));
        until(() ->
                sortie.api().why(run, "gpu.6").get(0).reason().contains("the scheduler takes no more jobs for now"));
        assertThat(sortie.lines("seen")).containsExactlyInAnyOrder("cuda 2", "cuda 3");

        String hungry = sortie.api().pools().get(0).jobs().stream()
                .filter(it -> it.slots() == 1)
                .findFirst()
                .orElseThrow()
                .id();
        Harness.system("STAND_IN_END=memory " + commands + "/" + cancel + " " + hungry);
        sortie.open("go");
        assertThat(sortie.run("wait").exits(1).out())
                .contains("6 succeeded, 2 failed", "hungry.1 ran out of memory: the scheduler killed its job " + hungry)
                .containsPattern("refused.1 could not start: the scheduler refused its job: .*(Unknown|No such) queue");
        assertThat(sortie.lines("seen")).hasSize(6);
        until(() -> sortie.api().pools().get(0).jobs().isEmpty());
        assertThat(sortie.run("check", "c").ok().out()).contains("the scheduler would accept it");
        assertThat(sortie.run("check", "wrong").exits(1).out()).containsPattern("FAILED job .*queue");
    }
}
