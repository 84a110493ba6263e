package dev.sortie.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparseFileTest {
    @TempDir
    Path folder;

    @Test
    void keepsEveryByteHoweverTheWritesAreCut() throws IOException {
        for (int seed = 0; seed < 200; seed++) {
            var random = new Random(seed);
            byte[] content = new byte[random.nextInt(60_000)];
            for (int runs = random.nextInt(5); runs > 0 && content.length > 0; runs--) {
                int from = random.nextInt(content.length);
                Arrays.fill(content, from, Math.min(content.length, from + 1 + random.nextInt(6000)), (byte) runs);
            }
            Path file = folder.resolve("seed" + seed);
            try (OutputStream out = SparseFile.create(file)) {
                for (int at = 0; at < content.length; ) {
                    int count = Math.min(content.length - at, random.nextInt(20_000));
                    out.write(content, at, count);
                    at += count;
                }
            }
            assertThat(Files.readAllBytes(file)).as("seed %d", seed).isEqualTo(content);
        }
    }

    @Test
    void zerosTakeNoRoom() throws IOException {
        Path file = folder.resolve("sparse");
        try (OutputStream out = SparseFile.create(file)) {
            for (int i = 0; i < 16; i++) {
                out.write(1);
                out.write(new byte[1 << 20]);
            }
        }
        assertThat(file).hasSize((16 << 20) + 16);
        Process du = new ProcessBuilder("du", "-k", file.toString()).start();
        String kilobytes = du.inputReader().readLine().replaceFirst("\\s.*", "");
        assertThat(Long.parseLong(kilobytes)).isLessThan(1024);
    }

    @Test
    void neverWritesOverAFile() throws IOException {
        Path file = Files.writeString(folder.resolve("mine"), "mine");
        assertThatThrownBy(() -> SparseFile.create(file)).isInstanceOf(FileAlreadyExistsException.class);
    }
}
