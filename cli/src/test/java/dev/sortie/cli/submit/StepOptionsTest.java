package dev.sortie.cli.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.plan.Output;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.Tolerance;
import dev.sortie.spec.experiment.RunOptions;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class StepOptionsTest {
    @TempDir
    Path folder;

    private Step step(String... arguments) {
        StepOptions options = CommandLine.populateCommand(new StepOptions(), arguments);
        RunOptions run = RunOptions.plain(new RunId("run-aaaaaa"), Instant.EPOCH, null);
        return options.toOneLiner()
                .read(null, List.of("echo JOB_ID"), folder, run)
                .plan()
                .steps()
                .get(0);
    }

    @Test
    void eachKindOfFlagSetsItsKey() {
        Step step = step(
                "--retries=2 --output a --output b --gpus 1 --gpu-type a100 --env A=b=c --tolerate 5% --stop-stragglers"
                        .split(" "));
        assertThat(step.spec().scheduling().retries()).isEqualTo(2);
        assertThat(step.spec().data().outputs()).extracting(Output::path).containsExactly("a", "b");
        assertThat(step.spec().scheduling().resources()).isEqualTo(Map.of("gpus", "1", "gpu_type", "a100"));
        assertThat(step.spec().environment().variables()).isEqualTo(Map.of("A", "b=c"));
        assertThat(step.tolerance()).isEqualTo(new Tolerance(new BigDecimal("0.05"), true));
    }

    @Test
    void anExtensionsFlagsAreTakenToo() {
        assertThat(step().spec().command().run()).isEqualTo("echo JOB_ID");
        assertThat(step("--placeholders", "--mlsteam").spec().command().run()).isEqualTo("echo \"${JOB_ID}\"");
    }

    @Test
    void aNotebookTakesSomeOfTheFlags() {
        TaskOptions options = CommandLine.populateCommand(
                new TaskOptions(), "--gpu-type", "a100", "--image", "alpine", "--setup", "x");
        assertThat(options.resources()).isEqualTo(Map.of("gpu_type", "a100"));
        assertThat(Arrays.asList(options.image, options.dataset, options.setup)).containsExactly("alpine", null, "x");
        assertThatThrownBy(() -> CommandLine.populateCommand(new TaskOptions(), "--nodes", "2"))
                .hasMessageContaining("Unknown option");
    }
}
