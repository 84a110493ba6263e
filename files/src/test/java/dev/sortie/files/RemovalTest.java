package dev.sortie.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RemovalTest {
    @TempDir
    Path folder;

    @Test
    void aTreeTooDeepForAPathIsRemovedButNotWhatItLinksTo() throws IOException {
        Path kept =
                Files.writeString(Files.createDirectory(folder.resolve("kept")).resolve("file"), "mine");
        Path tree = Files.createDirectory(folder.resolve("tree"));
        for (int i = 0; i < 100; i++) {
            Path above = Files.createDirectory(folder.resolve("above"));
            Files.createSymbolicLink(above.resolve("link"), kept.getParent());
            Disk.setMode(Files.move(tree, above.resolve("x".repeat(100))), 0500);
            Files.move(above, tree);
        }

        Disk.delete(tree);

        assertThat(Disk.list(folder)).containsExactly(kept.getParent());
        assertThat(kept).hasContent("mine");
    }
}
