package dev.sortie.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Umask;
import dev.sortie.runner.script.TaskScript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TaskUmaskTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"bash", "sh"})
    void theRunsUmaskReplacesTheNodes(String shell) throws IOException {
        assertThat(printed(shell, new Umask(077), "umask")).isEqualTo("0077");
        assertThat(printed(shell, new Umask(0), "umask")).isEqualTo("0000");
        assertThat(printed(shell, Umask.UNSTATED, "umask")).isEqualTo("0027");
    }

    @ParameterizedTest
    @ValueSource(strings = {"bash", "sh"})
    void aContainerOfAnotherUserKeepsItsFilesReadable(String shell) throws IOException {
        String command = "_s_set_umask_in_container 077 022; umask";
        Path params = Files.createFile(folder.resolve("params.json"));
        assertThat(printed(shell, Umask.UNSTATED, command)).isEqualTo("0077");

        // Only root can give a file away, and for anyone else the root folder is another's.
        if (Files.getAttribute(params, "unix:uid").equals(0)) {
            Files.setAttribute(params, "unix:uid", 65534);
        } else {
            command = "SORTIE_PARAMS=/; " + command;
        }
        assertThat(printed(shell, Umask.UNSTATED, command)).isEqualTo("0022");
    }

    private String printed(String shell, Umask umask, String command) throws IOException {
        var variables = new HashMap<>(Map.of("SORTIE_PARAMS", folder + "/params.json"));
        String script = new TaskScript(SampleTasks.task(List.of(), List.of()), variables, umask).running(command);
        // The search for a free port would try ports that are not the test's.
        var builder = new ProcessBuilder(shell, "-ec", "umask 027; " + script.replace("_s_find_free_port; ", ""));
        builder.environment().putAll(variables);
        return new String(
                        builder.redirectErrorStream(true)
                                .start()
                                .getInputStream()
                                .readAllBytes(),
                        UTF_8)
                .strip();
    }
}
