package dev.sortie.spec;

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
final class Experiments {
    private Experiments() {}

    static RunOptions options(Map<String, String> settings) {
        return new RunOptions(
                name -> new RunId("run-aaaaaa"), List.of(), settings, null, CachePolicy.UNSTATED, Instant.EPOCH, null);
    }

    static TaskGraph read(Path folder, String yaml, Map<String, String> settings) throws IOException {
        Experiment experiment =
                ExperimentReader.read(Files.writeString(folder.resolve("sortie.yaml"), yaml), options(settings));
        experiment.variables().requireIn(Map.of("FROM_SHELL", "1", "BASH_FUNC_prepare%%", "() { :; }"));
        return new TaskGraph(experiment.plan());
    }

    static TaskGraph read(Path folder, String yaml) throws IOException {
        return read(folder, yaml, Map.of());
    }

    /** Each task's parameters as JSON. */
    static List<String> params(TaskGraph graph, String step) {
        return graph.tasks(step)
                .map(it -> Value.toJson(graph.task(it).params()))
                .toList();
    }
}
