package dev.sortie.server.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.client.Pull;
import dev.sortie.files.Disk;
import dev.sortie.files.Stat;
import dev.sortie.model.RunId;
import dev.sortie.model.api.CloneRequest;
import dev.sortie.model.api.RunView;
import dev.sortie.model.plan.CachePolicy;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The fake nodes' outputs have mode 644. */
class DeliveredPermissionsTest {
    private static final String EXPERIMENT = "steps: {s: {run: same, files: [], outputs: deep/o}}";

    @RegisterExtension
    static final TestServer server = new TestServer();

    @Test
    void allThatIsDeliveredOrPulledFollowsTheSubmittersUmask() throws IOException {
        RunView run = server.experiment(EXPERIMENT).umask(077).run();
        assertThat(server.nodes.started(run.id()).get(0).script()).contains("umask 077; ");
        assertPrivate("out");
        new Pull(server.api(), run).toFolder(server.folder.resolve("pulled/here"));
        assertPrivate("pulled");
    }

    @Test
    void aUmaskLooserThanTheServersOpensFoldersAndTheTable() throws IOException {
        server.experiment(EXPERIMENT).umask(002).run();
        assertThat(List.of(mode("out"), mode("out/s/deep"), mode("out/results.csv"), mode("out/s/deep/o")))
                .containsExactly(0775, 0775, 0664, 0644);
    }

    @Test
    void aResultIsReusedUnderAnotherUmaskAndDeliveredUnderThatOne() throws IOException {
        server.experiment(EXPERIMENT).umask(022).run();
        Disk.delete(server.folder.resolve("out"));
        RunView again =
                server.experiment(EXPERIMENT).umask(077).cache(CachePolicy.ON).run();
        assertThat(server.nodes.started(again.id())).isEmpty();
        assertPrivate("out");
    }

    @Test
    void aCloneTakesItsOwnShellsUmaskOrElseTheFirstRuns() throws IOException {
        RunId first = server.experiment(EXPERIMENT).umask(077).run().id();
        cloneInto("same", first, null);
        assertPrivate("same");
        cloneInto("other", first, 027);
        assertThat(mode("other/s/deep/o")).isEqualTo(0640);
    }

    @Test
    void aReplacedFileComesBackWithThePermissionsThatItHad() throws IOException {
        Path mine = server.write("out/s/deep/o", "mine");
        Disk.setMode(mine, 0666);
        long changed = Stat.of(mine).orElseThrow().changed() / 1_000_000;
        TestServer.until(() -> System.currentTimeMillis() > changed + 1);
        RunView run = server.experiment(EXPERIMENT).umask(077).run();
        assertThat(mode("out/s/deep/o")).isEqualTo(0600);
        new Pull(server.api(), run).replaced(null);
        assertThat(mine).hasContent("mine");
        assertThat(mode("out/s/deep/o")).isEqualTo(0666);
    }

    private static void cloneInto(String name, RunId first, Integer umask) {
        var id = new RunId(name + "-aaaaaa");
        String out = server.folder.resolve(name).toString();
        server.api()
                .cloneRun(
                        first,
                        new CloneRequest(id, Map.of(), List.of(), null, null, false, false, out, Map.of(), umask));
        server.await(id);
    }

    private static void assertPrivate(String folder) throws IOException {
        try (Stream<Path> all = Files.walk(server.folder.resolve(folder))) {
            assertThat(all.toList())
                    .anyMatch(it -> it.endsWith("s/deep/o"))
                    .anyMatch(it -> it.endsWith("results.csv"))
                    .allSatisfy(it -> assertThat(mode(it.toString())).isEqualTo(Files.isDirectory(it) ? 0700 : 0600));
        }
    }

    private static int mode(String path) throws IOException {
        return Stat.of(server.folder.resolve(path)).orElseThrow().permissions();
    }
}
