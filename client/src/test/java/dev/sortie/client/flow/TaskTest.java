package dev.sortie.client.flow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TaskTest {
    private final Experiment experiment = new Experiment("e", Path.of("."));

    @Test
    void whatIsSetInSeveralWaysAddsUp() {
        Task task = experiment
                .add("s")
                .param("a", 1)
                .set("params", Map.of("b", 2))
                .param("c", 3)
                .set("outputs", "x")
                .outputs("y");

        assertThat(task.tree().asValue().toJson())
                .isEqualTo("{\"outputs\":[\"x\",\"y\"],\"params\":{\"a\":1,\"b\":2,\"c\":3}}");
    }

    @Test
    void aKeyThatWouldBeOverwrittenIsRefused() {
        assertThatThrownBy(() -> experiment.set("name", "other")).hasMessageContaining("constructor");
    }
}
