package dev.sortie.importers.luminoth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.spec.importer.Importers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LuminothImporterTest {
    @Test
    void anIndexBecomesAnEntryOfTheConfig(@TempDir Path folder) throws IOException {
        Path index = Files.writeString(folder.resolve("checkpoints.json"), "{\"checkpoints\": []}");
        assertThat(Importers.convert(index).config()).isEqualTo("model_indexes:\n- " + index + "\n");
    }
}
