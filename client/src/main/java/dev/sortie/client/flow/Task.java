package dev.sortie.client.flow;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Templates;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One task of an {@link Experiment}. Values may be text, numbers, booleans, lists and maps. */
public final class Task {
    /** A file or folder that a task leaves, to pass to another as an input. */
    public record Output(Task task, String path) {}

    private final Experiment experiment;
    private final TaskId id;
    private final Map<String, Object> keys = new HashMap<>();

    Task(Experiment experiment, TaskId id) {
        this.experiment = experiment;
        this.id = id;
    }

    /** Its name in the run, such as {@code train.4}. */
    public TaskId id() {
        return id;
    }

    /** Its command, as bash text. */
    public Task run(String script) {
        return set("run", script);
    }

    /** Runs a Dockex module, whose folder is given from the experiment's. */
    public Task module(String path) {
        return set("module", path);
    }

    /** Runs it in a container. */
    public Task image(String name) {
        return set("image", name);
    }

    /** Sets a parameter. */
    public Task param(String name, Object value) {
        return entry("params", name, value);
    }

    /** Asks for {@code cpus}, {@code gpus}, {@code memory}, {@code time} or another resource. */
    public Task resource(String name, Object value) {
        return entry("resources", name, value);
    }

    /** Puts a file, a folder or what is at an address into its workspace. */
    public Task input(String name, String source) {
        return entry("inputs", name, Templates.escape(source));
    }

    /** Puts another task's output into its workspace. That task is of this experiment, or of one that has ended. */
    public Task input(String name, Output source) {
        Task from = source.task();
        RunId run = from.experiment.run();
        if (!from.experiment.equals(experiment) && run == null) {
            throw new IllegalArgumentException(
                    from.id + " belongs to another experiment, which has not been submitted");
        }
        return input(
                name,
                run == null ? from.id + ":" + source.path() : "run://" + run + "/" + from.id + "/" + source.path());
    }

    /** Has it wait for another task of this experiment, without taking files from it. */
    public Task after(Task other) {
        if (!other.experiment.equals(experiment)) {
            throw new IllegalArgumentException(other.id + " belongs to another experiment");
        }
        return set("after", List.of(other.id.toString()));
    }

    /** Declares files, folders or globs that it must leave. A module declares its own. */
    public Task outputs(String... paths) {
        return set("outputs", List.of(paths));
    }

    /** A handle to one of its outputs: a declared path, or the name that its module gives it. */
    public Output output(String path) {
        return new Output(this, path);
    }

    /** Sets any other key that a step may have, such as {@code retries}, {@code save} or {@code reuse}. A map is merged into an earlier one, and {@code outputs} and {@code after} add up. */
    public Task set(String key, Object value) {
        experiment.requireOpen();
        keys.merge(key, value, (before, now) -> {
            if (before instanceof Map<?, ?> first && now instanceof Map<?, ?> second) {
                var both = new HashMap<Object, Object>(first);
                both.putAll(second);
                return both;
            }
            return key.equals("outputs") || key.equals("after")
                    ? Stream.concat(items(before), items(now)).distinct().toList()
                    : now;
        });
        return this;
    }

    Experiment experiment() {
        return experiment;
    }

    Yaml.Mapping tree() {
        return YamlConverter.mapping(keys, new SourceLocation("task " + id, 0));
    }

    private Task entry(String key, String name, Object value) {
        return set(key, Map.of(name, value));
    }

    private static Stream<?> items(Object value) {
        return value instanceof Collection<?> many ? many.stream() : Stream.of(value);
    }
}
