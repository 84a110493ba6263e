package dev.sortie.importers.dockex;

import dev.sortie.model.Label;
import dev.sortie.model.SortieException;
import dev.sortie.model.Value;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A module's interface, from the JSON file that is named after its folder.
 *
 * @param inputs whether each is required
 * @param outputs the suffix of each
 */
record DockexModule(String path, Yaml.Mapping file, Map<String, Boolean> inputs, Map<String, String> outputs) {
    private static final String REQUIRED = "DOCKEX_REQUIRED";

    static DockexModule read(Path project, String path, SourceLocation usedAt) {
        String file = path + "/" + path.substring(path.lastIndexOf('/') + 1) + ".json";
        if (!Files.isRegularFile(project.resolve(file))) {
            throw usedAt.error("there is no " + file
                    + "; a module is a folder with a Dockerfile, and a JSON file of the folder's name");
        }
        return of(path, JsonReader.readEither(project.resolve(file), file));
    }

    static DockexModule of(String path, Yaml.Mapping file) {
        if (!file.entries().containsKey("output_pathnames")) {
            throw file.where().error("a module needs 'output_pathnames'");
        }
        if (file.flag("pass_redis_address_arg", false)) {
            throw file.at("pass_redis_address_arg")
                    .error(
                            "this module asks for the address of Dockex's Redis, and Sortie has none; have it write its results to files or $SORTIE_METRICS");
        }
        var inputs = new LinkedHashMap<String, Boolean>();
        var outputs = new LinkedHashMap<String, String>();
        file.mapping("input_pathnames")
                .entries()
                .forEach((name, value) ->
                        inputs.put(value.where().locate(() -> Label.of(name, "an input")), isRequired(value)));
        file.mapping("output_pathnames")
                .entries()
                .forEach((name, value) ->
                        outputs.put(value.where().locate(() -> Label.of(name, "an output")), value.as(name, suffix -> {
                            if (suffix.contains("/")) {
                                throw SortieException.badInput("the suffix '" + suffix + "' must not hold a slash");
                            }
                            return suffix;
                        })));
        return new DockexModule(path, file, inputs, outputs);
    }

    static boolean isRequired(Yaml value) {
        return value instanceof Yaml.Scalar scalar && scalar.text().equals(REQUIRED);
    }

    String name() {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    Yaml.Mapping params() {
        return file.mapping("params");
    }

    boolean flag(String key) {
        return file.flag(key, false);
    }

    @Nullable
    String image() {
        return file.text("image_tag").orElse(null);
    }

    List<String> mounts() {
        var mounts = new ArrayList<String>();
        file.mapping("volumes").entries().forEach((host, inside) -> mounts.add(host + ":" + inside.asText(host)));
        if (flag("bind_mount_docker_socket")) {
            mounts.add("/var/run/docker.sock");
        }
        return mounts;
    }

    /** What a step that names the module does another way than Dockex, or not at all. */
    List<String> notes() {
        var notes = new ImportNotes();
        notes.add(
                file.where(),
                "the container sees only its own job under /tmp/dockex and runs as you, and it is on the host's network only with 'container: {network: host}'");
        if (flag("enable_gpus")) {
            notes.drop(file, "enable_gpus", "a task gets one GPU and not all, unless its 'resources' say otherwise");
        }
        if (!mounts().isEmpty()) {
            notes.add(
                    file.at(file.has("volumes") ? "volumes" : "bind_mount_docker_socket"),
                    "the pool has to list these mounts under its containers' 'allow': " + String.join(", ", mounts()));
        }
        return notes.complete(file, (changed, unread) -> {
            DockexModule module = of(path, changed);
            return List.of(
                    DockexScript.of(module, false, Set.of(), true),
                    module.params().asValue(),
                    module.inputs());
        });
    }

    /** A step that uses it, with what has to be filled in. */
    String example() {
        return "steps:\n  " + name() + ":\n    module: " + Value.string(path).toJson()
                + params().entries().entrySet().stream()
                        .filter(it -> isRequired(it.getValue()))
                        .map(it -> it.getKey() + ": ")
                        .collect(Collectors.joining(", ", "\n    params: {", "}"))
                + inputs.entrySet().stream()
                        .map(it -> "\n      " + (it.getValue() ? "" : "# ") + it.getKey() + ": \"STEP:OUTPUT\"")
                        .collect(Collectors.joining("", "\n    inputs:", ""))
                + "\n    # Its outputs: " + String.join(", ", outputs.keySet());
    }
}
