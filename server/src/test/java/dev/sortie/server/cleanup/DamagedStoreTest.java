package dev.sortie.server.cleanup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.sortie.client.Pull;
import dev.sortie.client.SortieClient;
import dev.sortie.files.Disk;
import dev.sortie.files.snapshot.Snapshots;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.StoreReport;
import dev.sortie.server.TestServer;
import dev.sortie.store.content.BlobStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamagedStoreTest {
    private static final String SAME = "steps: {s: {run: same, outputs: o, cache: true}}";

    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    @AfterEach
    void removeRuns() {
        server.api().runs(0).forEach(it -> server.api().remove(it.id(), true));
        server.api().gc(null);
    }

    @Test
    void aDamagedOutputIsNoCacheHitAndRunningAgainMendsIt() throws IOException {
        server.experiment(SAME).run();
        Disk.delete(server.folder.resolve("out"));
        damage("same");

        RunView again = server.experiment(SAME).run();
        assertThat(server.nodes.started(again.id())).hasSize(1);
        assertThat(again.problems()).isEmpty();
        assertThat(server.read("out/s/o")).isEqualTo("same");
        assertThat(server.api().fsck().damageLeft()).isFalse();
    }

    @Test
    void aDamagedOutputIsNotDeliveredAndItsRunsAreNamed() throws IOException {
        RunId first = server.experiment(SAME).run().id();
        RunView hit = server.experiment(SAME).run();
        Disk.delete(server.folder.resolve("out"));
        damage("same");

        assertThatThrownBy(() -> new Pull(server.api(), hit).toFolder(null))
                .hasMessageContainingAll("is damaged in the file store", "run the experiment that it came from again");
        assertThat(server.folder.resolve("out/s/o")).doesNotExist();
        assertThat(server.api().fsck().incomplete())
                .extracting(StoreReport.Incomplete::id, StoreReport.Incomplete::examples)
                .containsExactlyInAnyOrder(
                        tuple(first.text(), List.of("o")), tuple(hit.id().text(), List.of("o")));
    }

    @ParameterizedTest
    @ValueSource(ints = {20_000, 65_537, 3_000_000})
    void aDamagedDownloadFailsAndTheNextSubmissionMendsIt(int size) throws IOException {
        String text = "x".repeat(size);
        server.write("input", text);
        server.experiment("steps: {s: {run: ok}}").run();
        Hash hash = damage(text);
        assertThatThrownBy(() -> download(hash)).hasMessageContaining("is damaged in the file store");
        server.experiment("steps: {s: {run: ok}}").run();
        assertThat(download(hash)).isEqualTo(text);
    }

    @Test
    void fsckNamesAllThatLacksAFileAndMendsWhatItCan() throws IOException {
        String text = "y".repeat(20_000);
        server.write("data/large", text);
        RunId first = server.experiment("steps: {s: {run: ok}}").run().id();
        RunId second = server.experiment("steps: {s: {run: ok}}").run().id();
        SortieClient ann = server.as("ann", "vision");
        server.addDataset(ann, "words", "data");
        Model model = ann.catalogue()
                .addModel(new Model.Addition(
                        null,
                        ann.catalogue().upload(Snapshots.of(server.folder.resolve("data"), server.home)),
                        null,
                        Map.of()));
        server.write("other/small", "in a recent bundle");
        server.addDataset(ann, "small", "other");
        assertThat(server.api().fsck().damageLeft()).isFalse();
        Hash hash = damage(text);
        damage("in a recent bundle");

        assertThatThrownBy(ann::fsck).hasMessageContaining("admin");
        StoreReport report = server.api().fsck();
        assertThat(report.mended()).isOne();
        assertThat(report.lost()).containsExactly(hash);
        assertThat(report.incomplete())
                .extracting(it -> it.kind().named(it.id().replaceFirst("@.*", "")))
                .containsExactlyInAnyOrder(
                        "the run " + first, "the run " + second, "the dataset words", "the model " + model.id());

        server.addDataset(ann, "words", "data");
        assertThat(server.api().fsck().damageLeft()).isFalse();
    }

    @Test
    void aRunWhosePlanIsDamagedIsNamedWithTheCommandThatRemovesIt() throws IOException {
        RunId run = server.experiment("steps: {unmistakable: {run: ok}}").run().id();
        try (Stream<Path> files = Files.walk(server.home.root().resolve("store"))) {
            for (Path file : files.filter(it -> it.getFileName().toString().length() == 64)
                    .toList()) {
                if (Files.readString(file).contains("unmistakable")) {
                    damage(Files.readString(file));
                }
            }
        }
        assertThat(server.api().fsck().incomplete())
                .extracting(StoreReport.Incomplete::removal)
                .containsExactly("sortie rm --force " + run);
        server.api().remove(run, true);
        assertThat(server.api().fsck().damageLeft()).isFalse();
    }

    private static String download(Hash hash) throws IOException {
        try (InputStream in = server.api().download(hash)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static Hash damage(String content) throws IOException {
        Hash hash = Hash.of(content.getBytes(UTF_8));
        Path file = BlobStore.place(server.home.root().resolve("store"), hash);
        assertThat(file).exists();
        Disk.publish(file, 0400, "!" + content.substring(1));
        return hash;
    }
}
