package dev.sortie.server.cleanup;

import static dev.sortie.server.TestServer.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.client.SortieClient;
import dev.sortie.model.RunId;
import dev.sortie.server.TestServer;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GarbageCollectorTest {
    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    @Test
    void whatARunReplacedGoesWithTheRun() {
        server.write("case/o", "x".repeat(1_000_000));
        RunId run = server.experiment("steps: {s: {folders: case, run: same, outputs: o}}")
                .run()
                .id();
        assertThat(server.read("case/o")).isEqualTo("same");
        assertThat(server.api().gc(null).bytes()).isLessThan(1_000_000);

        server.api().remove(run, false);
        assertThat(server.api().gc(null).bytes()).isGreaterThanOrEqualTo(1_000_000);
    }

    @Test
    void aRunningRunIsNotRemoved() {
        RunId run = server.experiment("steps: {s: {run: hold}}").submit();
        assertThatThrownBy(() -> server.api().remove(run, true)).hasMessageContaining("is still running");
        assertThat(server.api().gc(Duration.ZERO).runs()).doesNotContain(run);
    }

    @Test
    void retentionSparesARunWhoseOutputsNobodyHasFetched() {
        SortieClient ann = server.as("ann", "vision");
        RunId kept = server.experiment("steps: {s: {run: ok, outputs: o}}")
                .by(ann)
                .run()
                .id();
        RunId gone = server.experiment("steps: {s: {run: ok}}").by(ann).run().id();
        server.configure(TestServer.TEAMS.replace("auth: true", "auth: true, retention: {runs: 1s}"));

        until(() -> ann.runs(0).stream().noneMatch(it -> it.id().equals(gone)));

        assertThat(ann.run(kept.text()).undelivered()).isOne();
        assertThatThrownBy(() -> ann.remove(kept, false)).hasMessageContaining("have not been delivered");
    }
}
