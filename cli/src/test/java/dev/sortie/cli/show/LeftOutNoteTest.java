package dev.sortie.cli.show;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.api.FailureGroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeftOutNoteTest {
    @TempDir
    Path folder;

    @BeforeEach
    void writeData() throws IOException {
        Files.createFile(Files.createDirectory(folder.resolve("data")).resolve("a b.csv"));
    }

    @Test
    void namesWhatTheRuleMatchesAndTheFileThatHasTheRule() throws IOException {
        Files.writeString(folder.resolve(".gitignore"), "data/\n");
        assertThat(note(true).orElseThrow())
                .contains("data/ was left out of the snapshot, because .gitignore matches it", "--input data=data,");
        Files.delete(folder.resolve(".gitignore"));
        Files.writeString(folder.resolve(".sortieignore"), "*.csv\n");
        assertThat(note(true).orElseThrow())
                .contains("because .sortieignore matches it", "--input 'data/a b.csv'='data/a b.csv',");
    }

    @Test
    void blamesNoRuleWhereTheStepListsItsFiles() throws IOException {
        Files.writeString(folder.resolve(".gitignore"), "data/\n");
        assertThat(note(false).orElseThrow())
                .contains("not among the step's files")
                .doesNotContain(".gitignore");
    }

    @Test
    void saysNothingOfAPathThatTheUserLacksToo() {
        assertThat(LeftOutNote.of(new FailureGroup.Lacked(List.of("dat", "dat/a"), true), folder))
                .isEmpty();
    }

    private Optional<String> note(boolean defaultFiles) {
        return LeftOutNote.of(new FailureGroup.Lacked(List.of("data", "data/a b.csv"), defaultFiles), folder);
    }
}
