package dev.sortie.importers.dockex;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Value;
import dev.sortie.model.plan.EnvValue;
import dev.sortie.spec.params.ParamScope;
import dev.sortie.spec.step.InputReader;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts a step that names a Dockex module in terms of the other keys. */
final class ModuleExpander {
    private final Path project;
    private final Map<String, DockexModule> read = new HashMap<>();

    ModuleExpander(Path project) {
        this.project = project;
    }

    Yaml.Mapping expand(Yaml.Mapping step) {
        if (!step.has("module")) {
            String key = step.has("merge") ? "merge" : "optional_outputs";
            throw step.at(key).error("'" + key + "' goes with 'module'");
        }
        SourceLocation where = step.at("module");
        for (String key : List.of("run", "image", "build", "outputs")) {
            if (step.has(key)) {
                throw step.at(key).error("a module brings its own '" + key + "'; remove this one");
            }
        }
        DockexModule module = read.computeIfAbsent(
                ParamScope.inside(step.text("module").orElseThrow(), where, ""),
                it -> DockexModule.read(project, it, where));
        boolean nested = step.parse("merge", it -> {
                    if (!it.matches("shallow|nested")) {
                        throw SortieException.badInput("'merge' must be shallow or nested, not '" + it + "'");
                    }
                    return it.equals("nested");
                })
                .orElse(false);
        Yaml.Mapping params = params(module, step, nested);
        Yaml.Mapping matrix = step.mapping("matrix");
        for (String name : nested ? matrix.entries().keySet() : Set.<String>of()) {
            matrix = matrix.with(
                    name,
                    new Yaml.Sequence(
                            matrix.list(name).stream()
                                    .map(it -> merged(module.params().entries().get(name), it))
                                    .toList(),
                            matrix.at(name)));
        }
        Set<String> optional = optionalOutputs(module, step);
        var keys = new HashMap<String, Object>(Map.of(
                "run",
                        DockexScript.of(
                                module,
                                nested,
                                optional,
                                !step.list("save").stream()
                                        .map(it -> it.asText("save"))
                                        .toList()
                                        .equals(List.of("false"))),
                "params", params,
                "matrix", matrix,
                "env",
                        step.mapping("env")
                                .with(DockexScript.PARAMS, YamlConverter.tree(json(module, params, matrix), where)),
                "inputs", inputs(module, step),
                "outputs",
                        module.outputs().keySet().stream()
                                .map(it -> Map.of("path", it, "optional", optional.contains(it)))
                                .toList(),
                "container", container(module, step)));
        keys.put(module.image() == null ? "build" : "image", requireNonNullElse(module.image(), "."));
        // Dockex goes by the outputs alone.
        Yaml.Mapping defaults = YamlConverter.mapping(
                Map.of(
                        "ok_exit",
                        "any",
                        "files",
                        List.of(),
                        "resources",
                        module.flag("enable_gpus") ? Map.of("gpus", 1) : Map.of()),
                where);
        return defaults.overlaid(step, Set.of("resources")).overlaid(YamlConverter.mapping(keys, where), Set.of());
    }

    /** A required one is left empty, which asks for a value. Those that can't be variables, or are null, are only in the job's file. */
    private static Yaml.Mapping params(DockexModule module, Yaml.Mapping step, boolean nested) {
        Yaml.Mapping params = Yaml.Mapping.empty(step.where());
        for (var it : module.params().entries().entrySet()) {
            if (DockexModule.isRequired(it.getValue())) {
                params = params.with(it.getKey(), new Yaml.Scalar("", true, step.at("module")));
            } else if (!it.getValue().isNull() && Shell.isIdentifier(it.getKey())) {
                params = params.with(it.getKey(), it.getValue());
            }
        }
        for (var it : step.mapping("params").entries().entrySet()) {
            params = params.with(
                    it.getKey(),
                    nested ? merged(module.params().entries().get(it.getKey()), it.getValue()) : it.getValue());
        }
        return params;
    }

    private static Yaml merged(@Nullable Yaml under, Yaml over) {
        return under instanceof Yaml.Mapping base && over instanceof Yaml.Mapping top ? base.merged(top) : over;
    }

    /** A template for the job's parameters. It leaves out those that only come down through {@code each}. */
    private static String json(DockexModule module, Yaml.Mapping params, Yaml.Mapping matrix) {
        var members = new LinkedHashMap<String, String>();
        module.params()
                .entries()
                .forEach((name, value) -> members.put(
                        name,
                        value.isNull()
                                ? "null"
                                : EnvValue.escape(value.asValue().toJson())));
        Stream.of(params, matrix)
                .flatMap(it -> it.entries().keySet().stream())
                .forEach(name -> members.put(name, "${json:" + name + "}"));
        return members.entrySet().stream()
                .map(it -> EnvValue.escape(Value.string(it.getKey()).toJson()) + ": " + it.getValue())
                .collect(Collectors.joining(", ", "{", "}"));
    }

    /** Each input keeps its file's name, in a folder of its own. */
    private static Yaml.Mapping inputs(DockexModule module, Yaml.Mapping step) {
        Map<String, Yaml.Mapping> given = InputReader.inputs(step);
        module.inputs().forEach((name, required) -> {
            if (required && !given.containsKey(name)) {
                throw step.at("module")
                        .error("the module " + module.name() + " needs the input '" + name
                                + "'; add it under 'inputs'");
            }
        });
        Yaml.Mapping inputs = Yaml.Mapping.empty(step.where());
        for (var it : given.entrySet()) {
            if (!module.inputs().containsKey(it.getKey())) {
                throw it.getValue()
                        .where()
                        .error("the module " + module.name() + " has no input '" + it.getKey() + "'"
                                + Spelling.hint(it.getKey(), module.inputs().keySet()));
            }
            String file = it.getValue()
                    .text("source")
                    .orElse("")
                    .replaceAll("(?s)\\?.*|/+$", "")
                    .replaceFirst("(?s).*[/:]", "");
            inputs = inputs.with(
                    DockexScript.INPUTS + "/" + it.getKey() + "/" + (file.matches("[^.*].*") ? file : "file"),
                    it.getValue());
        }
        return inputs;
    }

    private static Set<String> optionalOutputs(DockexModule module, Yaml.Mapping step) {
        Set<String> listed = step.list("optional_outputs").stream()
                .map(it -> it.asText("optional_outputs"))
                .collect(Collectors.toCollection(TreeSet::new));
        if (listed.equals(Set.of("true")) || listed.equals(Set.of("false"))) {
            return listed.contains("true") ? module.outputs().keySet() : Set.of();
        }
        listed.stream()
                .filter(it -> !module.outputs().containsKey(it))
                .findFirst()
                .ifPresent(it -> {
                    throw step.at("optional_outputs")
                            .error("the module " + module.name() + " has no output '" + it + "'"
                                    + Spelling.hint(it, module.outputs().keySet()));
                });
        return listed;
    }

    private static Yaml.Mapping container(DockexModule module, Yaml.Mapping step) {
        var mounts = new ArrayList<Object>(step.mapping("container").list("mounts"));
        mounts.addAll(module.mounts());
        var keys = new HashMap<String, Object>(Map.of("mounts", mounts, "workspace", DockexScript.FOLDER));
        if (module.image() == null) {
            keys.put("dockerfile", module.path() + "/Dockerfile");
        }
        return step.mapping("container").overlaid(YamlConverter.mapping(keys, step.at("module")), Set.of());
    }
}
