package dev.sortie.spec;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Home;
import dev.sortie.model.Glob;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Value;
import dev.sortie.model.plan.Axis;
import dev.sortie.model.plan.Item;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.plan.Tolerance;
import dev.sortie.spec.yaml.Plain;
import dev.sortie.spec.yaml.Yaml;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one step: what it is swept over, and its job or jobs. */
final class StepReader {
    private static final List<String> SWEEP_KEYS = List.of("matrix", "rows", "folders", "tasks", "each", "repeat");
    static final List<String> KEYS = Stream.of(
                    TaskSpecReader.KEYS, SWEEP_KEYS, List.of("tolerate", "stragglers", "overflow_after"))
            .flatMap(List::stream)
            .toList();
    static final List<String> TASK_KEYS = Stream.concat(
                    TaskSpecReader.KEYS.stream(), Stream.of("name", "folder", "into"))
            .toList();
    /** Rows, folders and explicit tasks are each held in memory, unlike a matrix's values. */
    static final int MAX_ITEMS = 200_000;

    /** A step with the names of its tasks' parameters. */
    record Read(Step step, Set<String> params) {}

    private final Path folder;
    private final Path out;
    private final Names names;
    private final Settings settings;
    private final Modules modules;
    private final VariableCheck variables;

    StepReader(Path folder, Path out, Names names, Settings settings, VariableCheck variables) {
        this.variables = variables;
        this.folder = folder;
        this.out = out;
        this.names = names;
        this.settings = settings;
        modules = new Modules(folder);
    }

    /** {@code merged} is the step as written, with the defaults under it. */
    Read read(String name, Yaml.Mapping written, Yaml.Mapping merged, Map<String, Read> earlier) {
        var jobs = new TaskSpecReader(name, folder, names, settings, earlier);
        if (merged.has("tasks")) {
            return listed(name, merged, jobs);
        }
        Yaml.Mapping step = modules.expand(merged);
        Yaml.Mapping own = merged.has("module") ? step : written;
        String each = step.text("each").orElse(null);
        if (each != null && !earlier.containsKey(each)) {
            throw step.at("each").error("'each' takes the name of a step, not of one task");
        }
        Set<String> inherited =
                each == null ? Set.of() : requireNonNull(earlier.get(each)).params();
        int repeat = step.parse("repeat", it -> Quantities.integer(it, 1, TaskGraph.MAX_TASKS))
                .orElse(0);
        List<Axis> matrix = MatrixReader.read(step.mapping("matrix"), axis -> settings.get(name, axis));
        List<Item> items = items(step);

        var swept = new LinkedHashSet<String>();
        items.forEach(item -> swept.addAll(item.params().keySet()));
        for (String param : Stream.concat(
                        matrix.stream().map(Axis::name),
                        Stream.of(TaskGraph.ROUND).limit(Math.min(repeat, 1)))
                .toList()) {
            if (!swept.add(param)) {
                throw step.at("matrix")
                        .error("'" + param + "' is swept twice in step '" + name + "'; rename one of them");
            }
        }
        // A default gives way to a swept or inherited value. A step's own value overrides only an inherited one.
        var overridden = new HashSet<>(swept);
        overridden.removeIf(param -> isInSomeOnly(param, items));
        inherited.stream()
                .filter(it -> Optional.ofNullable(
                                own.mapping("params").entries().get(it))
                        .map(Yaml::isLeftEmpty)
                        .orElse(true))
                .forEach(overridden::add);
        var params = new LinkedHashSet<>(inherited);
        params.addAll(swept);
        Yaml.Mapping keys = step.with("params", step.mapping("params").without(overridden));
        TaskSpec spec = checked(keys, params, it -> jobs.read(it, params, step.has("folders"), repeat > 0));
        params.addAll(spec.params().keySet());
        if (step.has("rows")) {
            var others = new HashSet<>(inherited);
            others.addAll(spec.params().keySet());
            variables.checkRows(spec, items, others, step.at("rows"));
        }
        TaskSpec staged =
                step.text("rows").map(rows -> withoutRowsFile(spec, rows)).orElse(spec);
        return new Read(
                new Step(
                        name,
                        staged,
                        each,
                        items,
                        matrix,
                        repeat,
                        tolerance(
                                step,
                                each == null
                                        ? null
                                        : requireNonNull(earlier.get(each))
                                                .step()
                                                .tolerance()),
                        overflow(step)),
                params);
    }

    private Read listed(String name, Yaml.Mapping step, TaskSpecReader jobs) {
        for (String key : SWEEP_KEYS) {
            if (!key.equals("tasks") && step.has(key)) {
                throw step.at(key).error("'" + key + "' can't be combined with 'tasks', which lists every task itself");
            }
        }
        List<Yaml> listed = step.list("tasks");
        if (listed.isEmpty() || listed.size() > MAX_ITEMS) {
            throw step.at("tasks").error("'tasks' must list 1 to " + MAX_ITEMS + " tasks");
        }
        var items = new ArrayList<Item>();
        var params = new LinkedHashSet<String>();
        Yaml.Mapping shared = step.without(List.of("tasks"));
        for (Yaml entry : listed) {
            Yaml.Mapping task = entry.asMapping("tasks").allowOnly(TASK_KEYS, "a task of step '" + name + "'");
            String own = task.parse("folder", it -> Folders.one(folder, it)).orElse(null);
            TaskSpec spec = checked(
                    modules.expand(shared.overlaid(task, TaskSpecReader.MERGED)),
                    Set.of(),
                    it -> jobs.read(it, Set.of(), own != null, false));
            if (own != null && task.has("into")) {
                throw task.at("into").error("a task's outputs return into its 'folder'; give 'into' only without one");
            }
            items.add(new Item(
                    task.text("name").orElse(null),
                    Map.of(),
                    own,
                    spec,
                    task.parse("into", it -> Folders.one(folder, it)).orElse(null)));
            params.addAll(spec.params().keySet());
        }
        return new Read(
                new Step(
                        name,
                        requireNonNull(items.get(0).spec()),
                        null,
                        items,
                        List.of(),
                        0,
                        tolerance(step, null),
                        overflow(step)),
                params);
    }

    /** A step with a task for each of a tolerant step's puts up with the same gaps. */
    private static @Nullable Tolerance tolerance(Yaml.Mapping step, @Nullable Tolerance inherited) {
        boolean stop = step.parse("stragglers", text -> {
                    if (!text.matches("(?i)stop|wait")) {
                        throw SortieException.badInput("'stragglers' must be wait or stop, not '" + text + "'");
                    }
                    return text.equalsIgnoreCase("stop");
                })
                .orElse(false);
        if (stop && !step.has("tolerate")) {
            throw step.at("stragglers").error("say how many may be stopped, as in tolerate: 5%");
        }
        return step.parse("tolerate", text -> {
                    if (!text.matches("\\d{1,3}(\\.\\d{1,20})? ?%")) {
                        throw SortieException.badInput(
                                "'" + text + "' could be a count or a share; write a percentage, such as 5%");
                    }
                    return new Tolerance(new BigDecimal(text.replaceAll("[ %]", "")).movePointLeft(2), stop);
                })
                .orElse(inherited == null ? null : new Tolerance(inherited.share(), false));
    }

    private static long overflow(Yaml.Mapping step) {
        return step.parse("overflow_after", Quantities::seconds).orElse(0L);
    }

    private List<Item> items(Yaml.Mapping step) {
        List<Map<String, Value>> rows = step.text("rows")
                .map(file -> Rows.read(folder.resolve(Home.expand(file)), file))
                .orElse(List.of());
        if (!step.has("folders")) {
            return rows.stream()
                    .map(row -> new Item(null, row, null, null, null))
                    .toList();
        }
        if (!rows.isEmpty()) {
            throw step.at("rows").error("'rows' can't be combined with 'folders'; use 'matrix' with either");
        }
        var found = new LinkedHashSet<String>();
        step.list("folders").forEach(glob -> found.addAll(glob.as("folders", it -> Folders.matching(folder, it, out))));
        if (found.isEmpty() || found.size() > MAX_ITEMS) {
            throw step.at("folders").error("'folders' must match 1 to " + MAX_ITEMS + " folders, not " + found.size());
        }
        return found.stream()
                .map(it -> new Item(null, Map.of("folder", Value.string(it)), it, null, null))
                .toList();
    }

    /** A row of JSON may leave a name out, and then takes its default. */
    private static boolean isInSomeOnly(String param, List<Item> items) {
        return items.stream()
                        .map(it -> it.params().containsKey(param))
                        .distinct()
                        .count()
                > 1;
    }

    /** Reads a job, with a setup that ends by checking for the variables that it needs from outside the experiment. */
    private TaskSpec checked(Yaml.Mapping keys, Set<String> swept, Function<Yaml.Mapping, TaskSpec> reader) {
        TaskSpec spec = reader.apply(keys);
        var params = new LinkedHashSet<>(swept);
        params.addAll(spec.params().keySet());
        List<String> checks = variables.check(spec, params, keys);
        if (checks.isEmpty()) {
            return spec;
        }
        var setup = new ArrayList<Object>(keys.list("setup"));
        setup.addAll(checks);
        return reader.apply(keys.with("setup", Plain.tree(setup, keys.at("setup"))));
    }

    /** Adding a row should rerun nothing, so the rows file is no part of its step's default snapshot. */
    private TaskSpec withoutRowsFile(TaskSpec spec, String rows) {
        return spec.data().files().all()
                ? spec.withFiles(new TaskSpec.FileChoice(
                        true,
                        List.of(Glob.escape(folder.relativize(
                                        folder.resolve(Home.expand(rows)).normalize())
                                .toString()))))
                : spec;
    }
}
