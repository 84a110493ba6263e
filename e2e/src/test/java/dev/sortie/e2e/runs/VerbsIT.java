package dev.sortie.e2e.runs;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class VerbsIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void resultsComeAsATableCsvOrJsonSortedByAMetric() {
        sortie.write("rows.csv", "\uFEFFx;label\r\n9;=1+1\r\n10;\"a,\"\"b\"\r\n-1e-3;c\r\n");
        sortie.finish(0, "--rows", "rows.csv", "--", "echo \"{\\\"step\\\": 1, \\\"m\\\": $x}\" > $SORTIE_METRICS");
        assertThat(sortie.run("results", "--sort", "m", "--desc", "--limit", "2")
                        .ok()
                        .out()
                        .lines()
                        .map(it -> it.split(" ")[0]))
                .containsExactly("TASK", "main.2", "main.1");
        String csv = sortie.run("results", "--csv").ok().out();
        assertThat(csv)
                .startsWith("step,task,state,x,label,metric.step,m,duration,node\nmain,main.1,succeeded,9,'=1+1,1,9,")
                .contains("10,\"a,\"\"b\",1,10,", ",-1e-3,c,1,-1e-3,");
        assertThat(sortie.folder.resolve("out/results.csv")).hasContent(csv);
        assertThat(sortie.run("results", "--json", "--sort", "m").ok().json().findValues("m"))
                .extracting(JsonNode::asDouble)
                .containsExactly(-0.001, 9.0, 10.0);
        assertThat(sortie.run("results", "--sort", "labl").exits(2).err()).contains("did you mean 'label'?");
    }

    @Test
    void retryRunsOnlyWhatDidNotSucceed() {
        sortie.experiment("""
                steps:
                  a: {matrix: {i: 1..3}, run: 'echo $i >> $SHARED/ran; test $i = 1 || test -e $SHARED/fixed || { test $i = 3 && sleep 600; }'}
                  b: {after: a, run: echo b >> $SHARED/ran}
                """);
        RunId run = sortie.submit();
        until(() -> sortie.lines("ran").size() == 3 && sortie.counts(run).failed() == 1);
        sortie.run("cancel", "last", "a.3").ok();
        assertThat(sortie.run("wait", "--json").exits(1).json().get("counts").toString())
                .contains("\"succeeded\":1,\"cached\":0,\"failed\":1,\"skipped\":1,\"cancelled\":1");
        sortie.open("fixed");
        sortie.run("retry", "last").ok();
        assertThat(sortie.lines("ran")).containsExactlyInAnyOrder("1", "2", "3", "2", "3", "b");
        assertThat(sortie.run("ps").ok().out()).containsPattern(run + " +succeeded .* 4 succeeded");
        assertThat(sortie.run("retry", "last").exits(2).err()).contains("no failed, cancelled or skipped task");
    }

    @Test
    void shortRoundsKeepTheirOrderAcrossARetryAndStopAtAFailure() {
        sortie.experiment("""
                steps:
                  s:
                    workspace: in-place
                    repeat: 60
                    retries: 1
                    pool: local
                    run: echo $round >> $SHARED/rounds; test $round != 40; test $round != 20 || ! mkdir $SHARED/once
                """);
        assertThat(sortie.run("run", "--pool", "other").exits(1).err())
                .contains(
                        "--pool does not move the steps that name their own: s", "39 succeeded, 1 failed, 20 skipped");
        assertThat(sortie.lines("rounds").stream().map(Integer::valueOf))
                .isSorted()
                .hasSize(42)
                .endsWith(40, 40);
        assertThat(sortie.run("show", "last", "s.41", "--json").ok().json().toString())
                .contains("\"state\":\"skipped\"", "\"attempts\":[]");
    }

    @Test
    void interruptingDetachesAndSaysHowToGoOn() throws Exception {
        sortie.run("server", "stop").ok();
        // As a terminal does, this signals the command's whole group, which must hold neither the server nor the task.
        Harness.Started run = sortie.start(
                List.of("setsid", "env", "--default-signal"),
                "run",
                "--",
                "echo started; " + gate("go") + "; echo ended");
        until(() -> Files.size(run.out()) > 0);
        long server = sortie.address().server().pid();
        new ProcessBuilder("bash", "-c", "kill -INT -- -" + run.process().pid())
                .start()
                .waitFor();
        assertThat(run.done().exits(130).err()).contains("Detached", "sortie wait echo-", "sortie cancel echo-");
        sortie.open("go");
        assertThat(sortie.run("wait").ok().out()).isEqualTo("started\nended\n");
        assertThat(sortie.address().server().pid()).isEqualTo(server);
    }

    @Test
    void aTerminalGetsBarsAndAPipeGetsLines() {
        String[] command = {"run", "--matrix", "i=1..4", "--", "echo", "$i"};
        assertThat(sortie.start(Harness.inTerminal(), command).done().ok().out())
                .contains("main  " + "█".repeat(30) + "  4/4  4 succeeded");
        assertThat(sortie.run(command).ok().err())
                .contains("] main: 4 succeeded")
                .doesNotContain("\u001b");
        assertThat(sortie.run("logs").ok().out()).isEqualTo("main.1 | 1\nmain.2 | 2\nmain.3 | 3\nmain.4 | 4\n");
    }

    @Test
    void logsOfSeveralTasksAreWholeWhetherLongSilentUnendedOrCached() {
        String[] command = {
            "run",
            "--cache",
            "--matrix",
            "n=30000,0,2",
            "--output",
            "n",
            "--",
            "echo $n > n; seq $n; [ $n != 2 ] || printf end"
        };
        String expected =
                IntStream.rangeClosed(1, 30_000)
                                .mapToObj(i -> "main.1 | " + i + "\n")
                                .collect(Collectors.joining()) + "main.3 | 1\nmain.3 | 2\nmain.3 | end\n";
        sortie.run(command).ok();
        assertThat(sortie.run("logs").ok().out()).isEqualTo(expected);
        sortie.run(command).ok();
        assertThat(sortie.run("show", "--json").ok().json().at("/counts/cached").asInt())
                .isEqualTo(3);
        assertThat(sortie.run("logs", "last", "main", "--follow").ok().out()).isEqualTo(expected);
    }

    @Test
    void badInputExitsWithTwoAndAMessage() {
        sortie.experiment("steps:\n  s:\n    run: x\n    ouputs: [a]\n");
        assertThat(sortie.start(List.of(), "run").done().exits(2).err())
                .isEqualTo("sortie: sortie.yaml:4: unknown key 'ouputs' in step 's'; did you mean 'outputs'?\n");
        assertThat(sortie.run("run", "--gpus", "3", "--", "true").exits(2).err())
                .contains("needs 1 CPU, 3 GPUs", "has 2 CPUs, 2 GPUs");
        assertThat(sortie.run("run", "--pool", "locl", "--", "true").exits(2).err())
                .contains("did you mean 'local'?");
        assertThat(sortie.run("run", "--dryrun").exits(2).err()).contains("did you mean '--dry-run'?");
        assertThat(sortie.run("run", "--retries", "1").exits(2).err()).contains("--retries goes with a command");
        assertThat(sortie.run("notebook", "--json", "ls").exits(2).err()).contains("--json does not go before 'ls'");
        assertThat(sortie.run("run", "--secret", "UNSET_SECRET", "--", "true")
                        .exits(2)
                        .err())
                .contains("UNSET_SECRET has no value");
        assertThat(sortie.run("show", "nothing", "--json")
                        .exits(2)
                        .json()
                        .at("/error/code")
                        .asText())
                .isEqualTo("not_found");
    }
}
