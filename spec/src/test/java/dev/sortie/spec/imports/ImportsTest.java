package dev.sortie.spec.imports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.spec.Imported;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImportsTest {
    private static final String MODULE = "{\"output_pathnames\": {\"model\": \"DOCKEX_REQUIRED\"}}";

    @TempDir
    Path folder;

    private Imported read(String name, String text) throws IOException {
        return Imports.read(Files.writeString(folder.resolve(name), text));
    }

    @Test
    void aModuleIsNamedWithoutItsEndingInAnyCase() throws IOException {
        assertThat(read("knn.JSON", MODULE).steps()).contains("modules/knn").doesNotContainIgnoringCase(".json");
    }

    @ParameterizedTest
    @ValueSource(strings = {"// by hand\n", "/* by hand */\n", "```json\n"})
    void whatStandsBeforeJsonIsReportedAsBadJson(String before) {
        assertThatThrownBy(() -> read("knn.json", before + MODULE))
                .hasMessageContaining("knn.json:1: this is not valid JSON at column 1");
    }
}
