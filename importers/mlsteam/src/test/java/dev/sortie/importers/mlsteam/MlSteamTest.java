package dev.sortie.importers.mlsteam;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Value;
import dev.sortie.model.plan.Output;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.PlannedTask;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.spec.experiment.ExperimentReader;
import dev.sortie.spec.experiment.RunOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MlSteamTest {
    @TempDir
    Path folder;

    private PlannedTask read(String file, String text) throws IOException {
        Files.writeString(folder.resolve(file), text);
        Plan plan = ExperimentReader.read(folder, RunOptions.plain(new RunId("run-aaaaaa"), Instant.EPOCH, null))
                .plan();
        return new TaskGraph(plan).task(new TaskId(plan.steps().get(0).name(), 1));
    }

    private TaskSpec step(String keys) throws IOException {
        return read("sortie.yaml", "steps: {s: {" + keys + "}}").spec();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            False | False | false
            no    | false | false
            null  | null  | null
            1:10  | 1:10  | "1:10"
            1..3  | 1..3  | "1..3"
            """)
    void itsFileHasNoSweepSyntax(String written, String text, String json) throws IOException {
        Value value = read("mlsteam.yml", "command: x\nparams:\n  x:\n  - " + written)
                .params()
                .get("x");
        assertThat(value).extracting(Value::text, Value::toJson).containsExactly(text, json);
    }

    @Test
    void placeholdersBecomeVariablesOnlyWhenAskedFor() throws IOException {
        TaskSpec spec = step("run: echo JOB_DIR 'JOB_ID' MY_JOB_DIR, mlsteam: placeholders");
        assertThat(spec.command().run()).isEqualTo("echo \"${JOB_DIR}\" ''\"${JOB_ID}\"'' MY_JOB_DIR");
        assertThat(spec.data().outputs()).extracting(Output::path).containsExactly("job_dir");
        assertThat(spec.reporting().logMetrics()).isTrue();
        assertThat(step("run: echo JOB_DIR, mlsteam: true").command().run()).isEqualTo("echo JOB_DIR");
    }

    @Test
    void aTaskInPlaceTakesTheKeyOnlyIfItIsOff() throws IOException {
        assertThat(step("run: x, workspace: in-place, mlsteam: false").data().outputs())
                .isEmpty();
        assertThatThrownBy(() -> step("run: x, workspace: in-place, mlsteam: true"))
                .hasMessageContaining("it takes no 'mlsteam'");
    }
}
