package dev.sortie.server.delivery;

import static dev.sortie.server.TestServer.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.delivery.ResultsFolder;
import dev.sortie.model.RunId;
import dev.sortie.model.state.RunState;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DelivererTest {
    @RegisterExtension
    static final TestServer server = new TestServer();

    /** A pipe that nobody writes to stands for a disk that does not answer. */
    @Test
    void aRunWhoseDeliveryHangsHoldsUpNoOther() throws IOException {
        Path slowFolder = server.folder;
        Path claim = Files.createDirectory(slowFolder.resolve("out")).resolve(ResultsFolder.CLAIM);
        server.shell("mkfifo " + claim);
        RunId slow = server.experiment("steps: {s: {run: ok, files: []}}").submit();
        until(() -> server.api().run(slow.text()).counts().succeeded() == 1);

        server.folder = Files.createDirectory(slowFolder.resolve("other"));
        server.experiment("steps: {s: {run: same, outputs: o}}").run();
        assertThat(server.read("out/s/o")).isEqualTo("same");
        assertThat(server.api().run(slow.text()).state()).isEqualTo(RunState.RUNNING);

        server.shell("exec 3>" + claim + "; rm " + claim);
        until(() -> Files.exists(slowFolder.resolve("out/results.csv")));
    }
}
