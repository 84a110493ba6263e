package dev.sortie.server.results;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Json;
import dev.sortie.model.Resources;
import dev.sortie.model.TaskId;
import dev.sortie.model.Value;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.api.TaskView;
import dev.sortie.model.api.Trials;
import dev.sortie.model.plan.Dependency;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.Templates;
import dev.sortie.model.state.TaskState;
import dev.sortie.server.launch.Run;
import dev.sortie.server.storage.Storages;
import dev.sortie.server.tasks.ResultsCsv;
import dev.sortie.server.tasks.TaskViews;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A run's trials, and its planned and finished jobs. */
public final class RunTables {
    private static final List<String> OWN_COLUMNS = List.of("trial", "state");

    private RunTables() {}

    public static Trials trials(Run run, TaskViews tasks) {
        List<Map<String, TaskId>> paths = TrialPaths.of(run.graph());
        var cells = new HashMap<TaskId, Map<String, Value>>();
        var states = new HashMap<TaskId, TaskState>();
        var columns = new LinkedHashSet<>(OWN_COLUMNS);
        tasks.select(run, TaskQuery.ALL).accept(task -> {
            cells.put(task.task(), cells(run.graph(), task));
            states.put(task.task(), task.state());
            columns.addAll(cells.getOrDefault(task.task(), Map.of()).keySet());
        });
        var rows = new ArrayList<Map<String, Value>>();
        for (Map<String, TaskId> path : paths) {
            List<TaskId> along = run.plan().steps().stream()
                    .map(it -> path.get(it.name()))
                    .filter(Objects::nonNull)
                    .toList();
            var row = new LinkedHashMap<>(Map.of("trial", Value.of(rows.size() + 1L)));
            row.put(
                    "state",
                    Value.string(along.stream()
                            .map(states::get)
                            .filter(it -> !it.successful())
                            .findFirst()
                            .orElse(TaskState.SUCCEEDED)
                            .label()));
            along.forEach(it -> row.putAll(cells.getOrDefault(it, Map.of())));
            rows.add(row);
        }
        return new Trials(List.copyOf(columns), rows);
    }

    public static void write(Trials trials, OutputStream stream) throws IOException {
        Writer out = writer(stream);
        ResultsCsv.write(trials.columns(), out);
        trials.rows()
                .forEach(row -> ResultsCsv.write(
                        trials.columns().stream()
                                .map(it -> Objects.toString(row.get(it), ""))
                                .toList(),
                        out));
        out.flush();
    }

    /** What each task was to do. Lists and mappings are JSON. */
    static void writePlanned(Run run, OutputStream stream) throws IOException {
        Writer out = writer(stream);
        ResultsCsv.write(List.of("task", "name", "needs", "params", "inputs", "outputs", "cpus", "gpus"), out);
        run.plan().steps().stream()
                .flatMap(it -> run.graph().tasks(it.name()))
                .map(run.graph()::task)
                .forEach(task -> ResultsCsv.write(
                        List.of(
                                task.id().toString(),
                                requireNonNullElse(task.name(), ""),
                                run.graph().needs(task.id()).stream()
                                        .map(Dependency::toString)
                                        .collect(Collectors.joining(" ")),
                                Value.toJson(task.params()),
                                Json.write(task.spec().data().inputs().stream()
                                        .map(it -> (it.from() == null ? "" : it.from() + ":")
                                                + Storages.shown(Templates.fill(it.source(), task.params())))
                                        .toList()),
                                Json.write(task.spec().data().outputs().stream()
                                        .map(it -> Templates.fill(it.path(), task.params()))
                                        .toList()),
                                Integer.toString(task.resources().cpus()),
                                Double.toString(task.resources().milliGpus() / (double) Resources.WHOLE_GPU)),
                        out));
        out.flush();
    }

    /** A parameter that only came down through {@code each} stands at the step that it came from. */
    private static Map<String, Value> cells(TaskGraph graph, TaskView task) {
        Step step = graph.step(task.step());
        Set<String> inherited = step.each() == null ? Set.of() : graph.paramNames(step.each());
        var cells = new LinkedHashMap<>(Map.of(
                OWN_COLUMNS.contains(task.step()) ? "step." + task.step() : task.step(),
                Value.string(requireNonNullElse(task.name(), task.task().toString()))));
        new TreeMap<>(task.params()).forEach((name, value) -> {
            if (!inherited.contains(name)
                    || step.spec().params().containsKey(name)
                    || step.matrix().stream().anyMatch(it -> it.name().equals(name))) {
                cells.put(task.step() + "." + name, value);
            }
        });
        task.metrics()
                .forEach((name, value) -> cells.put(
                        task.step() + (cells.containsKey(task.step() + "." + name) ? ".metric." : ".") + name, value));
        return cells;
    }

    private static Writer writer(OutputStream stream) {
        return new BufferedWriter(new OutputStreamWriter(stream, UTF_8), 1 << 16);
    }
}
