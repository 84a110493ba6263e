package dev.sortie.backend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Value;
import dev.sortie.model.state.Gpu;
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

    @Test
    void migSlicesReplaceTheirCardAndAnInheritedListNarrowsTheRest() {
        List<Gpu> listed = GpuList.parse("""
                GPU 0: NVIDIA A100 (UUID: GPU-aaaa-1)
                  MIG 3g.20gb     Device  0: (UUID: MIG-bbbb-1)
                  MIG 1g.5gb      Device  1: (UUID: MIG-cccc-1)
                GPU 1: Tesla T4 (UUID: GPU-dddd-1)
                """);
        assertThat(listed).extracting(Gpu::id).containsExactly("MIG-bbbb-1", "MIG-cccc-1", "1");
        assertThat(GpuList.visible(listed, "GPU-dddd,MIG-cccc-1,-1,0"))
                .extracting(Gpu::model)
                .containsExactly("Tesla T4", "NVIDIA A100 MIG 1g.5gb");
        assertThat(GpuList.visible(listed, "")).isEmpty();
    }
}
