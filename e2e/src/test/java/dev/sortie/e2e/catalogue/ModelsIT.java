package dev.sortie.e2e.catalogue;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.LONG;

import dev.sortie.client.CatalogueClient;
import dev.sortie.e2e.support.Web;
import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Model;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ModelsIT {
    private static final long MB = 1 << 20;

    @RegisterExtension
    static final Harness sortie = new Harness();

    private final Web web = new Web();

    @AfterEach
    void stopWeb() throws IOException {
        web.close();
    }

    /** Lists the entries in an index, each with the archive ID.tar beside it. */
    private void publish(String... entries) {
        web.files.put(
                "/index.json",
                sortie.write("index.json", "\uFEFF{\"checkpoints\": [" + String.join(",\r\n", entries) + "]}"));
        sortie.configure(Harness.CONFIG + "model_indexes: [" + web.url("/index.json") + "]\n");
        sortie.run("model", "refresh").ok();
    }

    private String entry(String id, String alias, String createdAt, String more) {
        web.files.put("/" + id + ".tar", sortie.folder.resolve(id + ".tar"));
        return "{\"id\": \"%s\", \"alias\": \"%s\", \"created_at\": \"%s\", \"url\": \"%1$s.tar\"%s}"
                .formatted(id, alias, createdAt, more);
    }

    private void shell(String script) {
        Harness.system("cd " + sortie.folder + "; " + script);
    }

    private CatalogueClient api() {
        return sortie.api().catalogue();
    }

    private void assertNothingOf(String id) throws IOException {
        assertThat(api().model(id).model().status()).isEqualTo(Model.Status.NOT_DOWNLOADED);
        assertThat(Disk.list(sortie.home.resolve("downloads"))).isEmpty();
    }

    @Test
    void aGigabyteThatIsCancelledCutAndKilledArrivesWholeInASmallHeap() throws IOException {
        sortie.run("server", "stop").ok();
        sortie.environment.put("SORTIE_JAVA_OPTS", "-Xmx256m");
        // A sparse archive of one file of zeros.
        shell(
                "python3 -c \"import tarfile; i = tarfile.TarInfo('weights'); i.size = 1 << 30; f = open('big.tar', 'wb'); f.write(i.tobuf()); f.truncate(512 + i.size + 1024)\"");
        publish(entry("big", "large", "2024", ", \"sha256\": \"" + Disk.hash(sortie.folder.resolve("big.tar")) + "\""));
        web.slowFrom = 20 * MB;
        RunId cancelled = new RunId(
                sortie.run("model", "download", "large", "-d").ok().out().strip());
        until(() -> api().operation(cancelled).bytes() >= 20 * MB);
        assertThat(sortie.run("ps").ok().out()).containsPattern(cancelled + " +running .* big: 20 MB of 1 GB");
        assertThat(sortie.run("run", "--files", "index.json", "--input", "m=model://large", "--", "true")
                        .exits(2)
                        .err())
                .contains("is not downloaded");
        assertThat(sortie.run("cancel", cancelled.text()).ok().out()).contains("was cancelled");
        assertNothingOf("big");
        until(() -> web.open.get() == 0);

        web.cutAt = 100 * MB;
        web.slowFrom = 300 * MB;
        RunId download = api().downloadModel("large").id();
        until(() -> api().operation(download).bytes() >= 300 * MB);
        sortie.killServer();
        web.slowFrom = Long.MAX_VALUE;
        sortie.run("wait", download.text()).ok();
        assertThat(web.resumedAt).hasSize(2).startsWith(100 * MB).last(LONG).isGreaterThan(299 * MB);
        assertThat(api().model("large").model().bytes()).isEqualTo(1024 * MB);
        assertThat(Disk.list(sortie.home.resolve("downloads"))).isEmpty();
        assertThat(Disk.list(sortie.home.resolve("store/incoming"))).isEmpty();
        api().removeModel("large");
        assertThat(sortie.api().gc(null).bytes()).isGreaterThanOrEqualTo(1024 * MB);
    }

    @Test
    void withoutALengthACutBetweenTwoEntriesIsNoticed() {
        shell("head -c 30000000 /dev/urandom | head -c $((20 << 20)) > a; echo second > b; tar -cf two.tar a b");
        publish(entry("two", "pair", "2024", ""));
        web.statesLength = false;
        web.cutAt = 20 * MB + 512;
        sortie.run("model", "download", "pair").ok();
        assertThat(web.resumedAt).containsExactly(20 * MB + 512);
        assertThat(sortie.run("run", "--files", "index.json", "--input", "m=model://pair", "--", "cat m/b")
                        .ok()
                        .out())
                .isEqualTo("second\n");
    }

    @Test
    void anOutputBecomesAModelThatOutlivesItsRunAndWinsItsAlias() throws IOException {
        publish(
                entry("older", "best", "2023", ""),
                entry("newer", "best", "2024", ""),
                entry("other", "older", "2025", ""));
        assertThat(api().model("best").model().id()).isEqualTo("newer");
        assertThat(api().model("older").model().id()).isEqualTo("older");
        assertThatThrownBy(() -> api().removeModel("best")).hasMessageContainingAll("give the id", "newer", "older");
        sortie.write("train.sh", "echo weights $rate > model.bin; echo '{\"loss\": 0.5}' > $SORTIE_METRICS");
        sortie.experiment(
                "steps: {make: {run: touch d, outputs: [d]}, train: {params: {rate: 1e-3}, inputs: ['make:d'], run: sh train.sh, outputs: [model.bin]}}");
        RunId run = sortie.finish(0).id();
        String id = sortie.run("model", "add", "run://last/train/model.bin", "--set", "alias=best", "--json")
                .ok()
                .json()
                .get("id")
                .asText();
        sortie.api().remove(run, false);
        sortie.api().gc(null);
        sortie.run("model", "edit", id, "--set", "dataset.num_classes=12").ok();
        Harness.Done shown = sortie.run("model", "show", "best").ok();
        assertThat(shown.err()).contains("3 models are named 'best'; taking " + id);
        assertThat(shown.out())
                .contains("train.1 of " + run, "rate=1e-3", "loss=0.5", "d: make.1:d", "\"num_classes\":12");
        sortie.run("model", "export", id, "--code-only", "--out", "code").ok();
        assertThat(sortie.folder.resolve("code/train.sh")).hasSameBinaryContentAs(sortie.folder.resolve("train.sh"));

        sortie.run("model", "export", id).ok();
        Path archive = sortie.folder.resolve(id + ".tar");
        assertThat(Harness.system("tar -xOf " + archive))
                .contains("\"source\":\"local\",\"status\":\"LOCAL\"}weights 1e-3");
        assertThatThrownBy(() -> api().importModel(archive, null)).hasMessageContaining("already has");
        Model before = api().removeModel(id);
        Model after = api().importModel(archive, null);
        assertThat(List.of(after.entry(), after.tree())).containsExactly(before.entry(), before.tree());

        web.files.remove("/index.json");
        assertThat(sortie.run("model", "refresh").exits(1).err()).contains("its models stay as they are");
        assertThat(api().models()).extracting(Model::id).contains("older", "newer");
    }
}
