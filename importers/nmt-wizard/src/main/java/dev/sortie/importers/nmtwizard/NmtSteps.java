package dev.sortie.importers.nmtwizard;

import dev.sortie.model.Quantities;
import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.plan.Container;
import dev.sortie.model.plan.PlanCheck;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns a launch's tasks into steps, whose scripts give each container the arguments and storages that it expects. */
public final class NmtSteps {
    /** Where the server offers nmt-wizard's routes. */
    public static final String PREFIX = "/nmt-wizard";

    private static final String STORAGES = "NMT_STORAGES";
    /** Replaces text without a program, in whose arguments it would show. */
    private static final String REPLACE = """
            replace() { left=$text text=; while :; do case $left in *"$1"*) text=$text${left%%"$1"*}$2 left=${left#*"$1"} ;; *) break ;; esac; done; text=$text$left; }
            """;

    private final NmtService service;
    private final String entity;
    private final Yaml.Mapping options;
    private final Yaml.Mapping docker;
    private final Yaml.Mapping storages;
    private final Map<String, String> secrets = new LinkedHashMap<>();

    public NmtSteps(NmtService service, String entity, Yaml.Mapping content) {
        this.service = service;
        this.entity = entity;
        options = content.mapping("options");
        docker = service.of(entity, "docker");
        storages = service.of(entity, "storages");
        if (!storages.entries().isEmpty()) {
            secrets.put(STORAGES, NmtService.revealed(storages.asValue().toJson()));
            hide(storages);
        }
    }

    /** The values of the experiment's secrets. */
    public Map<String, String> secrets() {
        return secrets;
    }

    public Yaml.Mapping experiment(String name, List<NmtTask> tasks, SourceLocation where) {
        Yaml.Mapping steps = Yaml.Mapping.empty(where);
        for (NmtTask task : tasks) {
            steps = steps.with(task.step(), YamlConverter.tree(step(task), where));
        }
        return YamlConverter.mapping(
                Map.of(
                        "name",
                        name,
                        "pool",
                        service.pool(),
                        "steps",
                        steps,
                        "defaults",
                        Map.of("secrets", List.copyOf(secrets.keySet()), "files", List.of(), "heartbeat", "optional")),
                where);
    }

    private Map<String, Object> step(NmtTask task) {
        String image = image(task);
        var container = new HashMap<String, Object>(Map.of(
                "user",
                "root",
                "workspace",
                "/root/tmp/" + task.id(),
                "mounts",
                NmtPool.mounts(service.config().mapping("entities").mapping(entity))));
        if (!service.config().has("callback_url")) {
            // The tunnel ends on the host's loopback address.
            container.put("network", "host");
        }
        return Map.of(
                "run",
                script(task, image),
                "outputs",
                List.of(),
                "image",
                image,
                "container",
                container,
                "resources",
                resources(task),
                "priority",
                task.priority(),
                "after",
                Stream.ofNullable(task.after()).toList());
    }

    private String image(NmtTask task) {
        Yaml.Mapping all = docker.mapping("registries");
        String namespace = task.image().split("/")[0];
        String name = all.entries().keySet().stream()
                .filter(it -> task.registry().equals("auto")
                        ? all.mapping(it).list("default_for").stream()
                                .anyMatch(space -> space.asText("default_for").equals(namespace))
                        : it.equals(task.registry()))
                .findFirst()
                .orElseThrow(() -> SortieException.badInput(
                        task.registry().equals("auto")
                                ? "cannot find a registry for " + task.image() + "; list '" + namespace
                                        + "' under the 'default_for' of one"
                                : "unknown docker registry '" + task.registry() + "'"
                                        + Spelling.hint(
                                                task.registry(), all.entries().keySet())));
        String uri = all.mapping(name).text("uri").orElse("").replaceAll("^https?://|/+$", "");
        return (uri.isEmpty() ? "" : uri + "/") + task.image() + ":" + task.tag();
    }

    private Map<String, Object> resources(NmtTask task) {
        var resources = new HashMap<String, Object>(Map.of("cpus", task.cpus(), "gpus", task.gpus()));
        Yaml.Mapping needs = service.config().mapping("requirements");
        boolean ssh = service.config().text("module").orElse("").equals("services.ssh");
        needs.text("free_gpu_memory")
                .filter(it -> ssh && task.gpus() > 0)
                .ifPresent(it -> resources.put("gpu_memory", it + "MB"));
        if (ssh && needs.get("free_disk_space").orElse(null) instanceof Yaml.Mapping disks) {
            disks.entries().values().stream()
                    .map(it -> it.as("free_disk_space", text -> Quantities.bytes(text + "GB")))
                    .max(Comparator.naturalOrder())
                    .ifPresent(it -> resources.put("disk", it + "B"));
        }
        options.entries().keySet().stream().filter(options::has).forEach(key -> {
            String value = NmtValues.required(options, key);
            if (key.equals("mem")) {
                resources.put("memory", value + "GB");
            } else if (key.equals("server") && !value.equals("auto") && !value.contains(",")) {
                resources.put("host", value);
            } else if (!value.equals("auto")) {
                throw options.at(key)
                        .error(
                                "Sortie takes the options 'server', with one name, and 'mem'; the pool's config decides '"
                                        + key + "'" + (key.equals("server") ? " among several" : ""));
            }
        });
        return resources;
    }

    private String script(NmtTask task, String image) {
        if (task.command().stream().anyMatch(NmtService.PRIVATE.asPredicate())) {
            throw SortieException.badInput(
                    "a private value can't be part of a command, as every user of the node could read it; put it under the service's 'docker.envvar'");
        }
        String folder = "/root/tmp/" + task.id();
        var script = new StringBuilder(REPLACE + "export TMP_DIR=" + folder + " NB_CPU=$SORTIE_CPUS\n");
        Yaml.Mapping variables = docker.mapping("envvar");
        variables
                .without(List.of("specific"))
                .merged(variables.mapping("specific").mapping(task.image()))
                .entries()
                .forEach((name, value) -> {
                    value.where().check(() -> PlanCheck.checkVariableName(name));
                    script.append("export ")
                            .append(name)
                            .append('=')
                            .append(word(value.asValue().text()))
                            .append('\n');
                });
        script.append("url=")
                .append(service.config()
                        .text("callback_url")
                        .map(it -> Shell.quoteLines(it.replaceAll("(" + PREFIX + ")?/*$", "")))
                        .orElse("$SORTIE_TASK_URL"))
                .append("; url=${url%%://*}://$SORTIE_TASK_TOKEN:x@${url#*://}" + PREFIX + "\n")
                .append("text=$" + STORAGES + "; unset " + STORAGES + "; replace '<TASK_ID>' " + task.id()
                        + "; replace '<CALLBACK_URL>' \"$url\"\n")
                .append("printf %s \"$text\" | " + Container.ENTRYPOINT)
                .append(storages.entries().isEmpty() ? "" : " -s -")
                .append(
                        task.gpus() == 0
                                ? ""
                                : IntStream.range(0, task.gpus())
                                        .mapToObj(Integer::toString)
                                        .collect(Collectors.joining(",", " -g ", "")))
                .append(" -t " + task.id() + " -b \"$url\"")
                .append(service.config()
                        .text("callback_interval")
                        .map(it -> " -bi " + Shell.quoteLines(it))
                        .orElse(""))
                .append(
                        NmtTask.atLeast(task.tag(), 1, 17)
                                ? " --statistics_url \"$url/task/stat/" + task.id() + "\""
                                : "")
                .append(" -i ")
                .append(Shell.quoteLines(image));
        for (String flag : List.of("ms", "msr", "msw")) {
            storages.entries().keySet().stream()
                    .filter(it -> NmtService.isSet(storages.mapping(it), "default_" + flag))
                    .findFirst()
                    .ifPresent(
                            it -> script.append(" -").append(flag).append(' ').append(Shell.quoteLines(it + ":")));
        }
        task.command().forEach(it -> script.append(' ').append(Shell.quoteLines(it.replace("${TMP_DIR}", folder))));
        return script.toString();
    }

    /** A word for the shell, in which each private part is a secret's variable. */
    private String word(String text) {
        var word = new StringBuilder();
        int from = 0;
        for (Matcher part = NmtService.PRIVATE.matcher(text); part.find(); from = part.end()) {
            word.append(Shell.quoteLines(text.substring(from, part.start())))
                    .append(part.group(1).isEmpty() ? "" : "\"$" + secret(part.group(1)) + "\"");
        }
        return word + Shell.quoteLines(text.substring(from));
    }

    /** Keeps the storages' passwords and private values out of logs, also where one is printed alone. */
    private void hide(Yaml.Mapping keys) {
        keys.entries().forEach((key, value) -> {
            if (value instanceof Yaml.Mapping inner) {
                hide(inner);
            } else if (value instanceof Yaml.Scalar scalar && !scalar.text().isEmpty()) {
                word(
                        key.matches("password|secret_access_key")
                                ? "[[private:" + NmtService.revealed(scalar.text()) + "]]"
                                : scalar.text());
            }
        });
    }

    private String secret(String value) {
        String name = secrets.entrySet().stream()
                .filter(it -> it.getValue().equals(value))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse("NMT_PRIVATE_" + secrets.size());
        secrets.put(name, value);
        return name;
    }
}
