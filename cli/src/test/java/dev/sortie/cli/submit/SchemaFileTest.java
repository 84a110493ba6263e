package dev.sortie.cli.submit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.spec.experiment.ExperimentSchema;
import dev.sortie.spec.step.StepKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The published schema has the keys of the importers that come with Sortie, which only this module sees all of. */
class SchemaFileTest {
    @Test
    void thePublishedSchemaIsTheGeneratedOne() throws IOException {
        Path generated = Files.writeString(Path.of("target/sortie.schema.json"), ExperimentSchema.of(StepKeys.all()));
        assertThat(Path.of("../docs/sortie.schema.json"))
                .as("after changing a key, copy cli/%s to docs", generated)
                .hasSameTextualContentAs(generated);
    }
}
