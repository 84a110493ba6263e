package dev.sortie.runner.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogsTest {
    @TempDir
    Path folder;

    @Test
    void aSecretIsHiddenInEveryRangeAndWhileHalfWritten() throws IOException {
        Path log = Files.writeString(folder.resolve("log"), "a hunter2 b hunt");
        assertThat(Logs.read(log, 4, 7, List.of("hunter2"), false))
                .asString(UTF_8)
                .isEqualTo("***** b");
        assertThat(Logs.read(log, 0, 100, List.of("hunter2"), true))
                .asString(UTF_8)
                .isEqualTo("a ******* b ");
    }

    @Test
    void aSecretIsOverwrittenWhereItSpansTwoChunks() throws IOException {
        String padding = "x".repeat((1 << 20) - 3);
        Path log = Files.writeString(folder.resolve("log"), padding + "hunter2!");
        Logs.hideSecrets(log, List.of("hunter2"));
        assertThat(Files.readString(log).substring(padding.length())).isEqualTo("*******!");
    }

    @Test
    void metricsAreTheLastGoodValues() throws IOException {
        Path file = Files.writeString(
                folder.resolve("m"),
                "{\"a\": 1, \"b\": 1.50}\r\nnoise\n{\"x\": \"" + "y".repeat(100_000)
                        + "\"}\n\n{\"a\": NaN}\n{\"b\": 2");
        assertThat(Value.toJson(Metrics.last(file)))
                .isEqualTo(
                        "{\"a\":\"NaN\",\"b\":1.50,\"metrics_error\":\"line 6 is cut off (and 2 before it): {\\\"b\\\": 2\"}");
    }
}
