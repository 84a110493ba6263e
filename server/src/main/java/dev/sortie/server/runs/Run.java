package dev.sortie.server.runs;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.RunId;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.Task;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.state.Terms;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** What never changes about a run: its plan and its submitter's environment. */
public final class Run {
    private final RunId id;
    private final TaskGraph graph;
    private final Terms terms;
    private final Map<String, String> environment;
    private final List<String> secrets;
    /** Inputs that gather a whole sweep, which many tasks may share. */
    final Map<List<String>, java.lang.ref.SoftReference<Staging.Gathered>> gathered = new ConcurrentHashMap<>();

    public Run(RunId id, TaskGraph graph, Terms terms, Map<String, String> environment) {
        this.terms = terms;
        this.id = id;
        this.graph = graph;
        this.environment = environment;
        secrets = graph.plan().secrets().stream()
                .map(environment::get)
                .filter(Objects::nonNull)
                .toList();
    }

    public RunId id() {
        return id;
    }

    public TaskGraph graph() {
        return graph;
    }

    /** What it waits for and its priorities may have changed since. */
    public Terms terms() {
        return terms;
    }

    /** Where an in-place task runs. */
    public String folder(Task task) {
        return Path.of(plan().origin().folder(), requireNonNullElse(task.folder(), ""))
                .normalize()
                .toString();
    }

    public Plan plan() {
        return graph.plan();
    }

    public Map<String, String> environment() {
        return environment;
    }

    /** The values to hide in all of the run's logs. */
    public List<String> secrets() {
        return secrets;
    }

    /** A retry may fill gaps in a sweep that was gathered with them. */
    public void forgetGathered() {
        gathered.clear();
    }
}
