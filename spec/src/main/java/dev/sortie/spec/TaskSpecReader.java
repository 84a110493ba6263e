package dev.sortie.spec;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Home;
import dev.sortie.model.Address;
import dev.sortie.model.ImageName;
import dev.sortie.model.Quantities;
import dev.sortie.model.Resources;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Value;
import dev.sortie.model.plan.CachePolicy;
import dev.sortie.model.plan.Container;
import dev.sortie.model.plan.Output;
import dev.sortie.model.plan.PlanCheck;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.plan.Templates;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Reads what a task does, from the keys that steps and explicit tasks share. */
final class TaskSpecReader {
    static final List<String> KEYS = List.of(
            "run",
            "params",
            "files",
            "inputs",
            "outputs",
            "check",
            "ok_exit",
            "workspace",
            "after",
            "resources",
            "setup",
            "env",
            "secrets",
            "pool",
            "priority",
            "retries",
            "cache",
            "image",
            "build",
            "symlinks",
            "publish",
            "code",
            "dataset",
            "log_metrics",
            "mlsteam",
            "container",
            "heartbeat",
            "reuse",
            "save",
            "module",
            "merge",
            "optional_outputs");

    /** Keys whose parameters are filled in once, for all tasks. */
    static final List<String> SETTLED = List.of("files", "code", "pool", "priority", "retries", "build", "publish");

    /** Keys whose entries combine with those of the defaults. Other keys replace the default. */
    static final Set<String> MERGED = Set.of("params", "env", "resources", "inputs");

    static final List<String> OUTPUT_KEYS = List.of("path", "optional", "save");
    static final List<String> CONTAINER_KEYS = List.of("mounts", "network", "user", "workspace", "dockerfile");
    private static final int MAX_RETRIES = 1000;

    private final String step;
    private final Path folder;
    private final Names names;
    private final Settings settings;
    private final InputReader inputs;

    TaskSpecReader(String step, Path folder, Names names, Settings settings, Map<String, StepReader.Read> earlier) {
        this.step = step;
        this.folder = folder;
        this.names = names;
        this.settings = settings;
        inputs = new InputReader(step, folder, names, earlier);
    }

    /** {@code swept} names the parameters that differ from task to task. */
    TaskSpec read(Yaml.Mapping written, Set<String> swept, boolean hasFolder, boolean hasRounds) {
        Yaml.Mapping job = MlSteam.conventions(written);
        Map<String, Value> params = params(job.mapping("params"));
        var scope = new Scope(params, swept);
        TaskSpec.Workspace workspace =
                job.parse("workspace", TaskSpecReader::workspace).orElse(TaskSpec.Workspace.PRIVATE);
        for (String key :
                List.of("files", "inputs", "publish", "symlinks", "code", "dataset", "mlsteam", "reuse", "save")) {
            if (workspace == TaskSpec.Workspace.IN_PLACE && job.has(key)) {
                throw job.at(key)
                        .error("nothing is staged for an in-place task, so it takes no '" + key
                                + "'; use 'after' to order steps");
            }
        }
        String run = lines(job, "run")
                .orElseThrow(() -> job.where()
                        .error("step '" + step + "' has no 'run'; add the command, such as:  run: python3 train.py"));
        for (String key : List.of("merge", "optional_outputs")) {
            if (job.has(key)) {
                throw job.at(key).error("'" + key + "' goes with 'module'");
            }
        }
        Predicate<String> saved = saved(job);
        List<Output> outputs =
                job.list("outputs").stream().map(it -> output(it, scope, saved)).toList();
        List<String> pools = job.list("pool").stream()
                .map(it -> scope.fixed(it, "pool"))
                .distinct()
                .toList();
        return new TaskSpec(
                new TaskSpec.Command(
                        run,
                        lines(job, "setup").orElse(null),
                        lines(job, "check").orElse(null),
                        okExit(job)),
                params,
                new TaskSpec.Environment(
                        environment(job.mapping("env"), scope),
                        job.list("secrets").stream()
                                .map(it -> it.as("each of 'secrets', a variable's name,", TaskSpecReader::variable))
                                .toList(),
                        job.get("image").map(it -> image(it, scope)).orElse(null),
                        job.get("build")
                                .map(it -> build(job, scope.fixed(it, "build")))
                                .orElse(null),
                        container(job)),
                new TaskSpec.Data(
                        files(job, scope, hasFolder || workspace == TaskSpec.Workspace.IN_PLACE),
                        inputs.read(job, scope, outputs, hasFolder, hasRounds),
                        outputs,
                        workspace,
                        job.parse("symlinks", TaskSpecReader::keepsLinks).orElse(false),
                        job.get("publish")
                                .map(it -> publish(scope.fixed(it, "publish"), outputs, it.where()))
                                .orElse(null)),
                new TaskSpec.Scheduling(
                        job.list("after").stream()
                                .map(it -> names.need(it.asText("after"), step, it.where()))
                                .toList(),
                        resources(job.mapping("resources"), scope),
                        pools.isEmpty() ? List.of(TaskSpec.DEFAULT_POOL) : pools,
                        number(job, "priority", -TaskSpec.MAX_PRIORITY, TaskSpec.MAX_PRIORITY, scope),
                        number(job, "retries", 0, MAX_RETRIES, scope)),
                new TaskSpec.Caching(
                        job.has("cache")
                                ? (job.flag("cache", false) ? CachePolicy.ON : CachePolicy.OFF)
                                : CachePolicy.UNSTATED,
                        job.text("reuse")
                                .map(it -> it.replaceFirst("^run://", ""))
                                .orElse(null)),
                new TaskSpec.Reporting(
                        job.flag("log_metrics", false),
                        job.parse("heartbeat", TaskSpecReader::heartbeat).orElse(null)),
                null);
    }

    private static Container container(Yaml.Mapping job) {
        Yaml.Mapping options = job.mapping("container").allowOnly(CONTAINER_KEYS, "'container'");
        if ((job.has("container") && !job.has("image") && !job.has("build"))
                || (options.has("dockerfile") && !job.has("build"))) {
            throw job.at("container")
                    .error("'container' goes with an 'image' or 'build', and its 'dockerfile' with 'build'");
        }
        BiPredicate<String, String> is = (key, only) -> options.parse(key, it -> {
                    if (!it.equals(only)) {
                        throw SortieException.badInput("a container's '" + key + "' can only be " + only);
                    }
                    return true;
                })
                .orElse(false);
        List<String> mounts = options.list("mounts").stream()
                .map(it -> it.as("mounts", Container::mount))
                .toList();
        boolean hostNetwork = is.test("network", "host");
        boolean root = is.test("user", "root");
        return job.at("container")
                .locate(() -> new Container(
                        mounts,
                        hostNetwork,
                        root,
                        options.text("workspace").orElse(null),
                        options.text("dockerfile").orElse(null)));
    }

    private static long heartbeat(String text) {
        return text.equalsIgnoreCase("optional") ? 0 : Math.max(1, Quantities.seconds(text));
    }

    /** Which outputs are saved unless they say themselves: all, none, or those that 'save' lists. */
    private static Predicate<String> saved(Yaml.Mapping job) {
        List<String> listed =
                job.list("save").stream().map(it -> it.asText("save")).toList();
        if (!job.has("save") || (listed.size() == 1 && listed.get(0).matches("(?i)true|false"))) {
            return path -> !job.has("save") || listed.get(0).equalsIgnoreCase("true");
        }
        List<String> paths = job.list("outputs").stream()
                .map(it -> it instanceof Yaml.Mapping full ? full.text("path").orElse("") : it.asText("outputs"))
                .toList();
        listed.stream().filter(it -> !paths.contains(it)).findFirst().ifPresent(it -> {
            throw job.at("save").error("'save' names '" + it + "', which is not an output" + Spelling.hint(it, paths));
        });
        return listed::contains;
    }

    private Map<String, Value> params(Yaml.Mapping written) {
        var params = new LinkedHashMap<String, Value>();
        written.entries().forEach((name, value) -> {
            written.at(name).check(() -> PlanCheck.checkParamName(name));
            Optional<String> setting = settings.get(step, name);
            if (setting.isEmpty() && value.isLeftEmpty()) {
                throw written.at(name)
                        .error("the parameter '" + name + "' needs a value; give it here, or with --set " + name
                                + "=VALUE");
            }
            SweepSyntax.checkFixed(name, value);
            params.put(name, setting.map(text -> OptionValues.one(name, text)).orElseGet(value::asValue));
        });
        return params;
    }

    private static String image(Yaml value, Scope scope) {
        String image = scope.template(value, "image");
        return Templates.hasNames(image) || ImageName.isFile(image)
                ? image
                : value.where().locate(() -> ImageName.parse(image)).toString();
    }

    private String build(Yaml.Mapping job, String path) {
        if (job.has("image")) {
            throw job.at("build")
                    .error("give 'image' or 'build', not both; a step can switch a default off with 'image: null'");
        }
        if (!Files.isRegularFile(folder.resolve(Home.expand(path))
                .resolve(requireNonNullElse(container(job).dockerfile(), "Dockerfile")))) {
            throw job.at("build")
                    .error("'build' names a folder with a Dockerfile, and there is none in '" + path + "'");
        }
        return path;
    }

    private static boolean keepsLinks(String text) {
        if (!text.matches("(?i)keep|follow")) {
            throw SortieException.badInput("'symlinks' must be follow or keep, not '" + text + "'");
        }
        return text.equalsIgnoreCase("keep");
    }

    private static String publish(String address, List<Output> outputs, SourceLocation where) {
        if (outputs.isEmpty()
                || !InputReader.STORAGES.contains(
                        where.locate(() -> Address.parse(address)).scheme())) {
            throw where.error(
                    "'publish' sends a step's 'outputs' to an address that starts with s3://, ssh://, https:// or storage://");
        }
        return address.replaceAll("/+$", "");
    }

    /** Bash text, given as one value or as a list of lines. */
    private static Optional<String> lines(Yaml.Mapping job, String key) {
        return Optional.of(job.list(key).stream().map(it -> it.asText(key)).collect(Collectors.joining("\n")))
                .filter(it -> !it.isBlank());
    }

    private static Map<String, String> environment(Yaml.Mapping env, Scope scope) {
        var variables = new LinkedHashMap<String, String>();
        env.entries()
                .forEach((name, value) ->
                        variables.put(env.at(name).locate(() -> variable(name)), scope.envValue(value, name)));
        return variables;
    }

    private static String variable(String name) {
        PlanCheck.checkVariableName(name);
        return name;
    }

    private static TaskSpec.FileChoice files(Yaml.Mapping job, Scope scope, boolean noneByDefault) {
        if (job.has("code")) {
            String source = scope.fixed(job.get("code").orElseThrow(), "code");
            if (job.has("files") || !source.matches("(?s)(git\\+(https?|ssh|file)|run|persistent)://.+")) {
                throw job.at("code")
                        .error(
                                "'code' stands in place of 'files', and is git+URL[#REF], run://RUN[/STEP] or persistent://POOL[/PATH]");
            }
            return new TaskSpec.FileChoice(false, List.of(), source);
        }
        if (!job.has("files")) {
            return noneByDefault ? TaskSpec.FileChoice.NONE : TaskSpec.FileChoice.ALL;
        }
        var globs = new ArrayList<String>();
        for (Yaml item : job.list("files")) {
            String glob = scope.fixedGlob(item, "files");
            globs.add(glob.equals(".") ? "*" : Scope.inside(glob, item.where(), "; name other files under 'inputs'"));
        }
        return new TaskSpec.FileChoice(false, globs);
    }

    private static Output output(Yaml item, Scope scope, Predicate<String> saved) {
        Yaml.Mapping output = item instanceof Yaml.Mapping mapping
                ? mapping.allowOnly(OUTPUT_KEYS, "an output")
                : Yaml.Mapping.empty(item.where()).with("path", item);
        Yaml path = output.get("path").orElseThrow(() -> item.where().error("an output needs a 'path'"));
        return new Output(
                Scope.inside(scope.template(path, "outputs"), item.where(), ""),
                output.flag("optional", false),
                !output.flag("save", saved.test(path.asText("path"))));
    }

    private static List<Integer> okExit(Yaml.Mapping job) {
        List<Yaml> codes = job.list("ok_exit");
        if (codes.size() == 1 && codes.get(0).asText("ok_exit").equalsIgnoreCase("any")) {
            return List.of();
        }
        return codes.isEmpty()
                ? List.of(0)
                : codes.stream()
                        .map(it -> it.as("ok_exit", text -> Quantities.integer(text, 0, 255)))
                        .toList();
    }

    private static TaskSpec.Workspace workspace(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "private" -> TaskSpec.Workspace.PRIVATE;
            case "resume" -> TaskSpec.Workspace.RESUME;
            case "in-place" -> TaskSpec.Workspace.IN_PLACE;
            default ->
                throw SortieException.badInput("unknown workspace '" + text + "'"
                        + Spelling.hint(text, List.of("private", "resume", "in-place")));
        };
    }

    private static Map<String, String> resources(Yaml.Mapping written, Scope scope) {
        written.allowOnly(Resources.KEYS, "'resources'");
        var resources = new LinkedHashMap<String, String>();
        for (String key : written.entries().keySet()) {
            written.get(key).ifPresent(value -> {
                String text = scope.template(value, key);
                if (!Templates.hasNames(text)) {
                    value.where().locate(() -> Resources.parse(Map.of(key, text)));
                }
                resources.put(key, text);
            });
        }
        return resources;
    }

    private static int number(Yaml.Mapping job, String key, int least, int most, Scope scope) {
        return job.get(key)
                .map(value -> {
                    String text = scope.fixed(value, key);
                    return value.where().locate(() -> Quantities.integer(text, least, most));
                })
                .orElse(0);
    }
}
