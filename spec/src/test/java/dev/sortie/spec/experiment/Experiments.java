package dev.sortie.spec.experiment;

import dev.sortie.model.RunId;
import dev.sortie.model.Value;
import dev.sortie.model.plan.CachePolicy;
import dev.sortie.model.plan.TaskGraph;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Reads experiments from text, in a test's folder. */
public final class Experiments {
    private Experiments() {}

    public static RunOptions options(Map<String, String> settings) {
        return new RunOptions(
                name -> new RunId("run-aaaaaa"), List.of(), settings, null, CachePolicy.UNSTATED, Instant.EPOCH, null);
    }

    public static TaskGraph read(Path folder, String yaml, Map<String, String> settings) throws IOException {
        ParsedExperiment experiment =
                ExperimentReader.read(Files.writeString(folder.resolve("sortie.yaml"), yaml), options(settings));
        experiment.variables().requireIn(Map.of("FROM_SHELL", "1", "BASH_FUNC_prepare%%", "() { :; }"));
        return new TaskGraph(experiment.plan());
    }

    public static TaskGraph read(Path folder, String yaml) throws IOException {
        return read(folder, yaml, Map.of());
    }

    /** Each task's parameters as JSON. */
    public static List<String> params(TaskGraph graph, String step) {
        return graph.tasks(step)
                .map(it -> Value.toJson(graph.task(it).params()))
                .toList();
    }
}
