package dev.sortie.server.catalogue;

import static dev.sortie.server.TestServer.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.client.CatalogueClient;
import dev.sortie.files.Disk;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.Operation;
import dev.sortie.model.state.RunState;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModelsTest {
    @RegisterExtension
    static final TestServer server = new TestServer();

    /** Lists one model in an index that is a file, and downloads the archive beside it. */
    private static Operation download(String id, String more) {
        Path index = server.write(
                "index.json", "{\"checkpoints\": [{\"id\": \"%s\", \"url\": \"m.tar\"%s}]}".formatted(id, more));
        server.configure("model_indexes: [" + index + "]");
        CatalogueClient catalogue = server.api().catalogue();
        catalogue.refreshModels();
        RunId operation = catalogue.downloadModel(id).id();
        until(() -> catalogue.operation(operation).state() != RunState.RUNNING);
        return catalogue.operation(operation);
    }

    @Test
    void anIndexThatIsAFileNamesTheArchivesBesideIt() {
        server.shell("echo weights > a; tar -cf m.tar a");
        assertThat(download("near", "").state()).isEqualTo(RunState.SUCCEEDED);
        assertThat(server.api().catalogue().model("near").model().bytes()).isEqualTo("weights\n".length());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
    up   | mkdir in; cd in; tar -cPf ../m.tar ../x          | '../x' leads outside
    link | ln -s ../../etc out; tar -cf m.tar out           | 'out' leads outside
    cut  | tar -cf whole x; head -c 1024 whole > m.tar      | cut short
    sum  | tar -cf m.tar x                                  | not the stated
    """)
    void anArchiveThatLeadsOutsideOrIsDamagedLeavesNothing(String id, String script, String message)
            throws IOException {
        server.shell("echo x > x; " + script);
        assertThat(download(id, id.equals("sum") ? ", \"sha256\": \"" + "0".repeat(64) + "\"" : "")
                        .failure())
                .contains(message);
        assertThat(server.api().catalogue().model(id).model().status()).isEqualTo(Model.Status.NOT_DOWNLOADED);
        assertThat(Disk.list(server.home.root().resolve("downloads"))).isEmpty();
    }

    @Test
    void anImportedArchiveNeedsItsMetadataAndMayNotLeadOutside() {
        server.shell(
                "echo '{\"id\": \"x\"}' > metadata.json; touch x; ln -s ../../etc out; tar -cf link.tar metadata.json out; tar -cf bare.tar x");
        CatalogueClient catalogue = server.api().catalogue();
        assertThatThrownBy(() -> catalogue.importModel(server.folder.resolve("link.tar"), null))
                .hasMessageContaining("leads outside");
        assertThatThrownBy(() -> catalogue.importModel(server.folder.resolve("bare.tar"), null))
                .hasMessageContaining("no metadata.json");
    }
}
