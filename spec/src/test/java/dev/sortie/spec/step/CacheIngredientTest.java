package dev.sortie.spec.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Replicates;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.spec.experiment.Experiments;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stored results hold these values. If one changes, users lose their cached results or get wrong ones. */
class CacheIngredientTest {
    @TempDir
    Path folder;

    /** Of the step's last task. */
    private List<String> ingredients(String step) throws IOException {
        TaskGraph graph = Experiments.read(folder, "steps:\n  s:\n" + step.indent(4));
        var id = new TaskId("s", graph.size("s"));
        var subject =
                new CacheIngredient.Subject(graph.task(id), Map.of("TOKEN", "secret"), new Replicates(graph).of(id));
        return StepKeys.cacheIngredients().stream()
                .filter(it -> !it.value().apply(subject).isEmpty())
                .map(it -> it.id() + " " + it.value().apply(subject))
                .toList();
    }

    @Test
    void keysAtTheirDefaultsAddNothing() throws IOException {
        assertThat(ingredients("{run: touch out, outputs: out}"))
                .containsExactly(
                        "run c9ae38dc4f13b625b59ed3b01d59ab48",
                        "outputs 795dd22a5ff9cacdbabcf61864b77d75",
                        "size 1,0,1");
    }

    @Test
    void exitCodesCountWithoutACheck() throws IOException {
        assertThat(ingredients("{run: touch out, ok_exit: any}")).contains("check 04041a39e9767c77f7fc63538c94ad54");
    }

    @Test
    void everyKeyKeepsItsValue() throws IOException {
        assertThat(ingredients("""
                run: touch out-$rate; echo $A $TOKEN
                setup: [export X=1, export Y=2]
                check: "true"
                ok_exit: [0, 3]
                params: {rate: 1e-3, name: "08"}
                matrix: {seed: [1, 1]}
                env: {B: "${rate}", A: $HOME/x}
                secrets: [TOKEN]
                outputs: ["out-${rate}", {path: log, optional: true}]
                resources: {cpus: 2}
                symlinks: keep
                image: alpine
                container: {network: host, user: root}
                log_metrics: true
                """))
                .containsExactly(
                        "run 61e57fabb17aeb1c90f8d0d8a8a60e58",
                        "setup ed093f0d949dea28e29d9b4059962ba7",
                        "check d9ac716550a7757b0828c698d00ccf03",
                        "params 67ad8205439403d690bfa9dae9063035",
                        "replicate axis seed=1;",
                        "env add5a72ce61651832992e9be180bd306",
                        "secrets 519d4e8fe1b976ee028676320f1e4f52",
                        "outputs 77299a7a86912d93f32c7b5988cb9539",
                        "size 2,0,1",
                        "symlinks keep",
                        "container 917f67bf11dc76b794af6ea5753a3299",
                        "log_metrics true");
    }
}
