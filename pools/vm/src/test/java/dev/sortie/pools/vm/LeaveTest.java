package dev.sortie.pools.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaveTest {
    @TempDir
    Path site;

    private boolean mayEnd(String journal, String slots) throws IOException, InterruptedException {
        Path runner = Files.createDirectories(site.resolve("runner"));
        Files.writeString(runner.resolve("journal"), journal);
        Files.writeString(runner.resolve("runner.sh"), "echo " + slots);
        try (InputStream in = MachineScripts.class.getResourceAsStream("leave.sh")) {
            Files.writeString(
                    site.resolve("leave"),
                    new String(in.readAllBytes(), UTF_8).replace("# VALUES", "site=" + Shell.quote(site.toString())));
        }
        return new ProcessBuilder("bash", site.resolve("leave").toString())
                        .start()
                        .waitFor()
                == 0;
    }

    @Test
    void withNoStorageAMachineEndsOnlyOnceNothingRunsAndAllIsCollected() throws IOException, InterruptedException {
        Path list =
                Files.createFile(Files.createDirectory(site.resolve("packing")).resolve("run-1"));
        assertThat(mayEnd("@S run-1 5 9 ;\n", "alive 0")).isFalse();
        String ended = "@S run-1 5 9 ;\n@E run-1 6 exit 0 ;\n";
        assertThat(mayEnd(ended, "dead 0")).isFalse();
        Files.delete(list);
        assertThat(mayEnd(ended, "alive 0")).isTrue();
    }
}
