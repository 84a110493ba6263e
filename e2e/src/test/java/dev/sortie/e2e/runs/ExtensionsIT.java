package dev.sortie.e2e.runs;

import static dev.sortie.kit.Sortie.gate;
import static dev.sortie.kit.Sortie.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.kit.Sortie;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What programs and admins add to runs: the Java API, heartbeats, reuse and the hook. */
class ExtensionsIT {
    @RegisterExtension
    static final Sortie sortie = new Sortie();

    @Test
    void theActiveLearningExampleConvergesWithOnlyTheClientsJars() {
        sortie.copyExample("active-learning");
        sortie.environment.put("PATH", Sortie.ROOT + ":" + System.getenv("PATH"));
        sortie.run("server", "stop").ok();

        String printed = sortie.start(List.of(
                        "bash", "-c", "java -XX:TieredStopAtLevel=1 -cp \"$($0 --classpath)\" ActiveLearning.java"))
                .done()
                .ok()
                .out();

        assertThat(printed)
                .startsWith("round-1-")
                .contains("round-2-", "8 labels")
                .endsWith("Converged.\n");
    }

    @Test
    void aTaskThatMissesItsHeartbeatExpires() {
        sortie.write("beat.py", """
                import os, urllib.request
                e = os.environ
                url = "{SORTIE_TASK_URL}/api/v1/runs/{SORTIE_RUN}/tasks/{SORTIE_TASK}/beat?seconds=600".format(**e)
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(urllib.request.Request(url, b"", {"Authorization": "Bearer " + e["SORTIE_TASK_TOKEN"]}))
                """);
        sortie.experiment("""
                steps:
                  beating: {heartbeat: 5s, run: 'python3 beat.py; touch $SHARED/beaten; %s'}
                  silent: {heartbeat: 6s, run: sleep 600}
                """.formatted(gate("go")));
        RunId run = sortie.submit();
        until(() -> sortie.counts(run).failed() > 0);
        sortie.open("go");
        sortie.run("wait").exits(1);

        assertThat(sortie.run("why", "last", "silent").ok().out()).contains("expired");
        assertThat(sortie.counts(run).succeeded()).isEqualTo(1);
    }

    @Test
    void aStepReusesAnEarlierRunsFilesThoughItsCommandHasChanged() {
        String steps = """
                steps:
                  a: {matrix: {i: 1..2}, run: 'echo %s $i | tee kept > big', outputs: [kept, {path: big, save: false}]%s}
                  b: {each: a, inputs: {big: "a:big"}, run: cp big copy, outputs: [copy]}
                """;
        sortie.experiment(steps.formatted("old", ""));
        RunId first = sortie.finish(0).id();
        assertThat(sortie.folder.resolve("out/a/2/kept")).exists();
        assertThat(sortie.folder.resolve("out/a/2/big")).doesNotExist();

        sortie.experiment(steps.formatted("new", ", reuse: " + first));
        sortie.run("run", "--out", "again").ok();
        assertThat(sortie.folder.resolve("again/b/2/copy")).hasContent("old 2");
        assertThat(sortie.run("run", "--set", "i=3").exits(2).err()).contains("remove 'reuse'");
        sortie.experiment(steps.formatted("new", ""));
        sortie.run("run", "--out", "fresh").ok();
        assertThat(sortie.folder.resolve("fresh/b/2/copy")).hasContent("new 2");
    }

    @Test
    void theHookChangesOrRefusesASubmissionBeforeItIsStored() throws IOException {
        Path hook = sortie.shared.resolve("hook");
        Disk.publish(hook, 0755, """
                #!/usr/bin/env python3
                import json, sys
                asked = json.load(sys.stdin)
                if asked["plan"]["name"] == "mining":
                    sys.exit("no mining, " + asked["user"])
                asked["plan"]["project"] = "audited"
                print("{" if asked["plan"]["name"] == "odd" else json.dumps(asked))
                """);
        sortie.configure(Sortie.CONFIG + "server: {hook: '" + hook + "'}");

        assertThat(sortie.run("run", "--name", "mining", "--", "true").exits(2).err())
                .contains("no mining, owner");
        assertThat(sortie.run("run", "--name", "odd", "--", "true").exits(3).err())
                .contains("printed something other");
        RunId run = sortie.finish(0, "--", "true").id();
        assertThat(sortie.run("ps", "--project", "audited").ok().out()).contains(run.text());
        assertThat(sortie.run("ps", "--all").ok().out()).doesNotContain("mining", "odd-");
    }
}
