package dev.sortie.spec;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.model.Label;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.plan.Origin;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.PlanCheck;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.Templates;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns an experiment file into a plan, refusing all that would go wrong later with the file and line. */
public final class ExperimentReader {
    static final List<String> KEYS = List.of("name", "project", "pool", "budget", "defaults", "steps");
    private static final int MAX_STEPS = 1000;
    private static final int MAX_NAME = 100;

    private ExperimentReader() {}

    /** The file itself, or the {@code sortie.yaml} or else {@code mlsteam.yml} in a folder. */
    public static Path file(Path given) {
        if (!Files.isDirectory(given)) {
            return given;
        }
        Path own = given.resolve("sortie.yaml");
        return !Files.exists(own) && Files.exists(given.resolve(MlSteam.FILE)) ? given.resolve(MlSteam.FILE) : own;
    }

    /** Only a file named as JSON is read as JSON, which allows a key twice. */
    public static Yaml.Mapping tree(Path file) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(".json")
                ? JsonReader.readEither(file, file.toString())
                : YamlReader.read(file, file.toString());
    }

    public static Experiment read(Path given, RunOptions options) {
        Path file = file(given);
        return read(tree(file), file, options);
    }

    public static Experiment read(Yaml.Mapping root, Path file, RunOptions options) {
        Path absolute = file.toAbsolutePath().normalize();
        Path folder = Disk.parent(absolute);
        if (MlSteam.matches(root)) {
            return read(MlSteam.translate(root), folder, absolute, String.valueOf(folder.getFileName()), options);
        }
        String stem = absolute.getFileName().toString().replaceFirst("\\.[^.]*$", "");
        return read(
                root,
                folder,
                absolute,
                stem.equals("sortie") && folder.getFileName() != null
                        ? folder.getFileName().toString()
                        : stem,
                options);
    }

    public static Experiment read(
            Yaml.Mapping root, Path folder, @Nullable Path file, String defaultName, RunOptions options) {
        root.allowOnly(KEYS, "the experiment");
        String name = root.text("name").orElse(defaultName);
        if (name.length() > MAX_NAME || name.chars().anyMatch(Character::isISOControl)) {
            throw root.at("name").error("the name must be one line of at most " + MAX_NAME + " characters");
        }
        RunId id = options.ids().idFor(name);
        Path out = options.out() == null
                ? folder.resolve(Origin.RESULTS_FOLDER).resolve(id.text())
                : options.out().toAbsolutePath().normalize();
        var origin = new Origin(
                folder.toString(),
                file == null ? null : file.toString(),
                out.toString(),
                options.now(),
                options.visibleGpus());

        Map<String, Yaml.Mapping> own = stepMappings(root);
        Yaml.Mapping defaults = defaults(root, options);
        var merged = new LinkedHashMap<String, Yaml.Mapping>();
        own.forEach((step, mapping) -> merged.put(step, defaults.overlaid(mapping, TaskSpecReader.MERGED)));
        var names = new Names(merged);
        var settings = new Settings(options.settings());

        var read = new LinkedHashMap<String, StepReader.Read>();
        var variables = new VariableCheck();
        var reader = new StepReader(folder, out, names, settings, variables);
        for (String step : names.inOrder(root.at("steps"))) {
            read.put(step, reader.read(step, requireNonNull(own.get(step)), requireNonNull(merged.get(step)), read));
        }
        settings.checkAllUsed();

        var plan = new Plan(
                name,
                read.values().stream().map(StepReader.Read::step).toList(),
                origin,
                Map.of(),
                Map.of(),
                options.cache(),
                root.parse("budget", Quantities::money).orElse(null),
                root.parse("project", it -> Label.of(it, "a project")).orElse(null),
                settled(merged));
        TaskGraph graph = root.at("steps").locate(() -> new TaskGraph(plan));
        plan.steps().forEach(step -> root.mapping("steps").at(step.name()).check(() -> PlanCheck.check(graph, step)));
        return new Experiment(id, plan, variables);
    }

    /** The parameters of those keys that are filled in as the file is read. */
    private static List<String> settled(Map<String, Yaml.Mapping> steps) {
        var settled = new TreeSet<String>();
        steps.forEach((name, step) -> Stream.concat(
                        Stream.of(step), step.list("tasks").stream().map(it -> it.asMapping("tasks")))
                .flatMap(job -> TaskSpecReader.SETTLED.stream().flatMap(key -> job.list(key).stream()))
                .flatMap(it -> Templates.names(it.asText("a value")).stream())
                .forEach(param -> settled.add(name + "." + param)));
        return List.copyOf(settled);
    }

    private static Yaml.Mapping defaults(Yaml.Mapping root, RunOptions options) {
        Yaml.Mapping defaults = root.mapping("defaults").allowOnly(StepReader.KEYS, "'defaults'");
        if (!options.pools().isEmpty()) {
            var where = new SourceLocation("--pool", 0);
            return defaults.with(
                    "pool",
                    new Yaml.Sequence(
                            options.pools().stream()
                                    .<Yaml>map(it -> new Yaml.Scalar(it, false, where))
                                    .toList(),
                            where));
        }
        return defaults.has("pool")
                ? defaults
                : root.get("pool").map(pool -> defaults.with("pool", pool)).orElse(defaults);
    }

    private static Map<String, Yaml.Mapping> stepMappings(Yaml.Mapping root) {
        Yaml.Mapping steps = root.mapping("steps");
        if (steps.entries().isEmpty() || steps.entries().size() > MAX_STEPS) {
            throw root.at("steps")
                    .error("an experiment needs 1 to " + MAX_STEPS
                            + " steps, such as:  steps: {hello: {run: echo hello}}");
        }
        var mappings = new LinkedHashMap<String, Yaml.Mapping>();
        for (String name : steps.entries().keySet()) {
            if (!Step.NAME.matcher(name).matches() || name.equals(Names.PREVIOUS)) {
                throw steps.at(name)
                        .error(
                                "'" + name
                                        + "' can't name a step; use up to 64 letters, digits, '_' and '-', start with a letter, and avoid 'previous'");
            }
            Yaml.Mapping step = steps.mapping(name).allowOnly(StepReader.KEYS, "step '" + name + "'");
            mappings.put(name, new Yaml.Mapping(step.entries(), step.keyLines(), steps.at(name)));
        }
        return mappings;
    }
}
