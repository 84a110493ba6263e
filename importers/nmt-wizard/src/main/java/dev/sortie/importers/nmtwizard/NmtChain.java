package dev.sortie.importers.nmtwizard;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Yaml;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Expands a launch into its tasks: rounds of preprocessing and training, each followed by translations and their scores. */
public final class NmtChain {
    private static final List<String> VERBS = List.of("train", "trans", "preprocess", "release", "buildvocab");
    private static final Set<String> MODEL = Set.of("-m", "--model");
    private static final Set<String> CONFIG = Set.of("-c", "--config");
    private static final List<String> DOCKER_KEYS = List.of("registry", "image", "tag", "command");
    private static final List<String> KEYS = List.of(
            "docker",
            "options",
            "trainer_id",
            "name",
            "priority",
            "dependency",
            "ngpus",
            "ncpus",
            "ncpus_prepr",
            "ncpus_train",
            "ncpus_trans",
            "ncpus_release",
            "ncpus_vocab",
            "ncpus_exec",
            "exec_mode",
            "iterations",
            "nochainprepr",
            "notransasrelease",
            "totranslate",
            "toscore",
            "totuminer");
    private static final int MOST_TASKS = 1000;

    private final Yaml.Mapping content;
    private final NmtService service;
    private final Random random;
    private final Yaml.Mapping docker;
    private final List<String> command;
    private final Yaml.Mapping config;
    private final @Nullable String parent;
    private final String name;
    private final List<NmtTask> tasks = new ArrayList<>();

    public NmtChain(Yaml.Mapping content, NmtService service, Random random) {
        this.content = content;
        this.service = service;
        this.random = random;
        docker = content.mapping("docker");
        if (!DOCKER_KEYS.stream().allMatch(docker::has)
                || !(content.entries().get("options") instanceof Yaml.Mapping)
                || docker.list("command").isEmpty()) {
            throw content.where()
                    .error("a launch needs 'options', and 'docker' with 'registry', 'image', 'tag' and 'command'");
        }
        command =
                docker.list("command").stream().map(it -> it.asText("command")).toList();
        config = after(command, CONFIG)
                .filter(it -> it.stripLeading().startsWith("{"))
                .map(it -> JsonReader.parse(it, "the configuration after -c"))
                .orElse(Yaml.Mapping.empty(content.where()));
        parent = after(command, MODEL)
                .or(() -> config.get("model")
                        .filter(Yaml.Scalar.class::isInstance)
                        .map(it -> it.asText("model")))
                .orElse(null);
        name = NmtId.name(content.text("name").orElse(null), id(parent), random);
    }

    public static boolean matches(Yaml.Mapping root) {
        return !root.has("steps")
                && root.get("docker")
                        .filter(it -> it instanceof Yaml.Mapping docker && docker.has("command"))
                        .isPresent();
    }

    /** A note for each key of a launch that is not acted on. */
    public static List<String> unusedKeys(Yaml.Mapping content) {
        return Stream.concat(unusedKeys(content, KEYS), unusedKeys(content.mapping("docker"), DOCKER_KEYS))
                .toList();
    }

    private static Stream<String> unusedKeys(Yaml.Mapping owner, List<String> known) {
        return owner.entries().keySet().stream()
                .filter(it -> owner.has(it) && !known.contains(it))
                .map(it -> owner.at(it) + ": '" + it + "': it has no effect in Sortie"
                        + Spelling.closest(it, known)
                                .map(key -> "; did you mean '" + key + "'?")
                                .orElse(""));
    }

    public String name() {
        return name;
    }

    public String trainer() {
        return content.parse("trainer_id", it -> {
                    if (!it.matches("[A-Za-z0-9]{1,12}")) {
                        throw SortieException.badInput("a 'trainer_id' is up to 12 letters and digits");
                    }
                    return it;
                })
                .orElse("XXXX");
    }

    /** The tasks of other launches that this one waits for. */
    public List<String> awaited() {
        return Stream.concat(Stream.ofNullable(parent), content.text("dependency").stream())
                .toList();
    }

    public List<NmtTask> tasks() {
        String verb = NmtService.isSet(content, "exec_mode")
                ? "exec"
                : VERBS.stream()
                        .filter(command::contains)
                        .findFirst()
                        .orElseThrow(() -> docker.at("command")
                                .error("the command has none of " + String.join(", ", VERBS)
                                        + "; 'exec_mode' runs any other"));
        String parentType = id(parent).map(NmtId::type).orElse("train");
        if (!verb.equals("exec")
                && (parentType.equals("trans")
                        || parentType.equals("release")
                        || (verb.equals("preprocess") && !parentType.matches("train|vocab")))) {
            throw docker.at("command")
                    .error("invalid parent task type: a " + parentType + " task can't be the parent of a " + verb
                            + " task");
        }
        int rounds = number("iterations", 1, MOST_TASKS).orElse(1);
        for (String key : verb.equals("train")
                ? List.<String>of()
                : verb.equals("trans")
                        ? List.of("iterations", "totranslate")
                        : List.of("iterations", "totranslate", "toscore", "totuminer")) {
            if (key.equals("iterations") ? rounds > 1 : !content.list(key).isEmpty()) {
                throw content.at(key).error("'" + key + "' does not go with a " + verb + " task");
            }
        }
        if (verb.equals("train")) {
            train(rounds, parentType);
        } else {
            String type = verb.equals("buildvocab") ? "vocab" : verb;
            String suffix = verb.equals("exec") ? command.get(0).replaceAll("\\W", "") : type;
            NmtTask only = add(
                    type,
                    type,
                    suffix.isEmpty() ? type : suffix,
                    parent,
                    null,
                    null,
                    command,
                    number("ngpus", 0, 1000).orElse(0),
                    0);
            if (verb.equals("trans")) {
                assess(Map.of(only, command), requireNonNullElse(parent, ""));
            }
        }
        return List.copyOf(tasks);
    }

    private void train(int rounds, String parentType) {
        String tag = NmtValues.required(docker, "tag");
        int gpus = number("ngpus", 0, 1000).orElse(1);
        NmtTask last = null;
        for (int round = 1; round <= rounds; round++) {
            if (NmtTask.atLeast(tag, 1, 4)
                    && !NmtService.isSet(content, "nochainprepr")
                    && (last != null || !parentType.equals("preprocess"))) {
                List<String> words = last == null ? command : from(command, last.id());
                last = add(
                        "preprocess-" + round,
                        "preprocess",
                        "preprocess",
                        last == null ? parent : last.id(),
                        last,
                        null,
                        Stream.concat(
                                        words.stream().takeWhile(it -> !it.equals("train")),
                                        Stream.of("--no_push", "preprocess", "--build_model"))
                                .toList(),
                        0,
                        0);
            }
            last = add(
                    "train-" + round,
                    "train",
                    "train",
                    last == null ? parent : last.id(),
                    last,
                    null,
                    last == null ? command : from(command, last.id()),
                    gpus,
                    0);
            assess(
                    translate(last, NmtTask.atLeast(tag, 1, 8) && !NmtService.isSet(content, "notransasrelease"), gpus),
                    last.id());
        }
    }

    /** Each translation, with the files that it writes. There is one for each GPU that the training had. */
    private Map<NmtTask, List<String>> translate(NmtTask train, boolean asRelease, int gpus) {
        List<List<String>> pairs = pairs("totranslate", train.id());
        var made = new LinkedHashMap<NmtTask, List<String>>();
        int each = asRelease || gpus == 0 ? pairs.size() : (pairs.size() + gpus - 1) / gpus;
        for (int at = 0; at < pairs.size(); at += each) {
            List<List<String>> some = pairs.subList(at, Math.min(pairs.size(), at + each));
            List<String> words = join(
                    List.of("-m", train.id(), "trans"),
                    asRelease ? List.of("--as_release") : List.of(),
                    column("-i", some, 0),
                    column("-o", some, 1));
            made.put(
                    add(
                            train.step().replace("train", "trans") + "-" + (made.size() + 1),
                            "trans",
                            "trans",
                            train.id(),
                            train,
                            null,
                            words,
                            asRelease ? 0 : Math.min(1, gpus),
                            1),
                    column("-o", some, 1));
        }
        return made;
    }

    private void assess(Map<NmtTask, List<String>> written, String model) {
        for (String tool : List.of("score", "tuminer")) {
            int output = tool.equals("score") ? 0 : 1;
            List<List<String>> pairs = pairs("to" + tool, model);
            pairs.stream()
                    .filter(pair -> written.values().stream().noneMatch(it -> it.contains(pair.get(output))))
                    .findFirst()
                    .ifPresent(it -> {
                        throw content.at("to" + tool).error("no translation of this launch writes " + it.get(output));
                    });
            written.forEach((trans, files) -> {
                List<List<String>> own = pairs.stream()
                        .filter(it -> files.contains(it.get(output)))
                        .toList();
                List<String> words = tool.equals("score")
                        ? join(
                                List.of("score"),
                                column("-o", own, 0),
                                column("-r", own, 1),
                                target().map(it -> List.of("-l", it)).orElse(List.of()),
                                List.of("-f", "launcher:scores"))
                        : join(
                                List.of("tuminer", "--tumode", "score"),
                                column("--srcfile", own, 0),
                                column("--tgtfile", own, 1),
                                join(
                                        List.of("--output"),
                                        own.stream()
                                                .map(it -> it.get(1) + ".tuminer")
                                                .toList()));
                if (!own.isEmpty()) {
                    add(
                            trans.step().replace("trans", tool),
                            "exec",
                            tool,
                            trans.id(),
                            trans,
                            "nmtwizard/" + tool,
                            words,
                            0,
                            2);
                }
            });
        }
    }

    /** {@code tool} is an image in place of the launch's. */
    private NmtTask add(
            String step,
            String type,
            String suffix,
            @Nullable String from,
            @Nullable NmtTask after,
            @Nullable String tool,
            List<String> words,
            int gpus,
            int ahead) {
        if (tasks.size() == MOST_TASKS) {
            throw content.where().error("a launch may have " + MOST_TASKS + " tasks; use fewer iterations");
        }
        String languages = config.has("source") && config.has("target")
                ? (NmtValues.required(config, "source") + NmtValues.required(config, "target"))
                        .replaceAll("[^A-Za-z0-9]", "")
                : id(parent).map(NmtId::languages).orElse("xxyy");
        var task = new NmtTask(
                NmtId.next(trainer(), languages, name, suffix, id(from), random),
                step,
                type,
                from,
                after == null ? null : after.step(),
                tool == null ? NmtValues.required(docker, "registry") : "auto",
                tool == null ? NmtValues.required(docker, "image") : tool,
                tool == null ? NmtValues.required(docker, "tag") : "latest",
                words,
                gpus,
                tool == null ? cpus(type, gpus) : 1,
                number("priority", -100_000, 100_000).orElse(0) + ahead);
        tasks.add(task);
        return task;
    }

    private int cpus(String type, int gpus) {
        String brief = type.equals("preprocess") ? "prepr" : type;
        Yaml.Mapping usual = service.config().mapping("cpu_allocation");
        return number("ncpus_" + brief, 0, 100_000)
                .filter(it -> it > 0)
                .or(() -> number("ncpus", 0, 100_000).filter(it -> it > 0))
                .or(() -> (gpus > 0 ? Stream.of("gpu") : Stream.of(type, brief))
                        .flatMap(kind -> usual.parse(kind + "_task", it -> Quantities.integer(it, 1, 100_000)).stream())
                        .findFirst())
                .orElse(2);
    }

    private Optional<String> target() {
        return config.text("target")
                .or(() -> id(parent)
                        .map(NmtId::languages)
                        .filter(it -> it.length() == 4 && !it.equals("xxyy"))
                        .map(it -> it.substring(2)));
    }

    private Optional<Integer> number(String key, int least, int most) {
        return content.parse(key, it -> Quantities.integer(it, least, most));
    }

    private List<List<String>> pairs(String key, String model) {
        return content.list(key).stream()
                .map(pair -> {
                    if (pair.asList().size() != 2) {
                        throw pair.where().error("each of '" + key + "' is a list of two paths");
                    }
                    return pair.asList().stream()
                            .map(it -> it.asText(key).replace("<MODEL>", model))
                            .toList();
                })
                .toList();
    }

    private static Optional<NmtId> id(@Nullable String text) {
        return Optional.ofNullable(text).flatMap(NmtId::parse);
    }

    /** The command for a later task, whose configuration comes with its parent. */
    private static List<String> from(List<String> command, String parent) {
        var words = new ArrayList<>(List.of("-m", parent));
        int verb = command.indexOf("train");
        for (Iterator<String> options = command.subList(0, verb).iterator(); options.hasNext(); ) {
            String word = options.next();
            if (!MODEL.contains(word) && !CONFIG.contains(word)) {
                words.add(word);
            } else if (options.hasNext()) {
                options.next();
            }
        }
        return join(words, command.subList(verb, command.size()));
    }

    private static Optional<String> after(List<String> words, Set<String> option) {
        return words.stream().dropWhile(it -> !option.contains(it)).skip(1).findFirst();
    }

    private static List<String> column(String option, List<List<String>> pairs, int index) {
        return join(List.of(option), pairs.stream().map(it -> it.get(index)).toList());
    }

    @SafeVarargs
    private static List<String> join(List<String>... parts) {
        var all = new ArrayList<String>();
        for (List<String> part : parts) {
            all.addAll(part);
        }
        return all;
    }
}
