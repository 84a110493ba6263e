package dev.sortie.importers.dockex;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Value;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.spec.experiment.ExperimentReader;
import dev.sortie.spec.experiment.RunOptions;
import dev.sortie.spec.experiment.UploadedExperimentReader;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importers;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DockexTest {
    private static final String MODULE = "{\"output_pathnames\": {\"model\": \"DOCKEX_REQUIRED\"}}";

    private static final RunOptions OPTIONS = RunOptions.plain(new RunId("run-aaaaaa"), Instant.EPOCH, null);

    @TempDir
    Path folder;

    private ImportResult read(String name, String text) throws IOException {
        return Importers.convert(Files.writeString(folder.resolve(name), text));
    }

    @Test
    void aModuleIsNamedWithoutItsEndingInAnyCase() throws IOException {
        assertThat(read("knn.JSON", MODULE).steps()).contains("modules/knn").doesNotContainIgnoringCase(".json");
    }

    @ParameterizedTest
    @ValueSource(strings = {"// by hand\n", "/* by hand */\n", "```json\n"})
    void whatStandsBeforeJsonIsReportedAsBadJson(String before) {
        assertThatThrownBy(() -> read("knn.json", before + MODULE))
                .hasMessageContaining("knn.json:1: this is not valid JSON at column 1");
    }

    @Test
    void aModulesKeysReachItsJobOrAreListed() throws IOException {
        ImportResult imported = read("file.json", """
                {"params": {"a": 1}, "input_pathnames": {"x": "data/x.npy", "y": null, "z": "DOCKEX_REQUIRED"}, "output_pathnames": {"o": ".bin"},
                 "cpu_credits": 4, "skip_job": true, "own_key": 1, "enable_gpus": true, "volumes": {"/a": "/b"}}""");
        assertThat(imported.notes().stream()
                        .filter(it -> it.endsWith("no effect in Sortie"))
                        .map(it -> it.split("'")[1]))
                .containsExactly("input_pathnames.x", "cpu_credits", "skip_job");
        assertThat(String.join("\n", imported.notes())).contains("'enable_gpus'", "/a:/b", "/tmp/dockex");
    }

    @Test
    void theOtherKeysGoWithAModule() {
        assertThatThrownBy(() -> experiment("steps: {s: {run: x, merge: nested}}"))
                .hasMessageContaining("'merge' goes with 'module'");
    }

    @Test
    void aModulesDefaultWinsOverAnInheritedParameter() throws IOException {
        Files.createFile(Files.createDirectory(folder.resolve("knn")).resolve("Dockerfile"));
        Files.writeString(
                folder.resolve("knn/knn.json"),
                "{\"params\": {\"k\": 3, \"seed\": \"DOCKEX_REQUIRED\"}, \"output_pathnames\": {}}");
        TaskGraph graph = experiment("steps: {a: {run: x, params: {k: 1, seed: 7}}, b: {each: a, module: knn}}");
        assertThat(graph.task(new TaskId("b", 1)).params())
                .containsEntry("k", Value.unquoted("3"))
                .containsEntry("seed", Value.unquoted("7"));
    }

    @Test
    void anUploadCannotNameAModuleOutsideItsFolder() {
        Yaml.Mapping file = YamlReader.parse("steps: {s: {module: ../knn}}", "sortie.yaml");
        assertThatThrownBy(() ->
                        UploadedExperimentReader.read(file, folder, folder.resolve("sortie.yaml"), "run", OPTIONS))
                .hasMessageContaining("leads outside the experiment's folder");
    }

    private TaskGraph experiment(String yaml) throws IOException {
        return new TaskGraph(ExperimentReader.read(Files.writeString(folder.resolve("sortie.yaml"), yaml), OPTIONS)
                .plan());
    }
}
