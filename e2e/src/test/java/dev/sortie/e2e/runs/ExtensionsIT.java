package dev.sortie.e2e.runs;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What programs add to runs: the Java API, and heartbeats. */
class ExtensionsIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void theActiveLearningExampleConvergesWithOnlyTheClientsJars() {
        sortie.copyExample("active-learning");
        sortie.environment.put("PATH", Harness.ROOT + ":" + System.getenv("PATH"));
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
}
