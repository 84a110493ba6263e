package dev.sortie.client.flow;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An experiment that is built a task at a time. It can be submitted once; later ones may use its outputs. */
public final class Experiment {
    private final String name;
    private final Path folder;
    private final Map<String, List<Task>> steps = new LinkedHashMap<>();
    private final Map<String, Object> keys = new HashMap<>();
    private @Nullable RunId run;

    /** {@code folder} is what an experiment file's folder would be: it is snapshotted, and paths start from it. */
    public Experiment(String name, Path folder) {
        this.name = name;
        this.folder = folder.toAbsolutePath().normalize();
    }

    /** Where tasks run: the first of these pools that has room. */
    public Experiment pools(String... names) {
        return set("pool", List.of(names));
    }

    /** Sets a top-level key of the experiment file, such as {@code project}, {@code budget} or {@code defaults}. */
    public Experiment set(String key, Object value) {
        requireOpen();
        if (key.equals("name") || key.equals("steps")) {
            throw new IllegalArgumentException("the name comes from the constructor, and steps from add()");
        }
        keys.put(key, value);
        return this;
    }

    /** Adds a task to a step, which is made if it is new. Steps must not need each other in a circle. */
    public Task add(String step) {
        requireOpen();
        List<Task> tasks = steps.computeIfAbsent(step, it -> new ArrayList<>());
        var task = new Task(this, new TaskId(step, tasks.size() + 1));
        tasks.add(task);
        return task;
    }

    String name() {
        return name;
    }

    Path folder() {
        return folder;
    }

    @Nullable
    RunId run() {
        return run;
    }

    void submittedAs(RunId id) {
        run = id;
    }

    void requireOpen() {
        if (run != null) {
            throw new IllegalStateException("this experiment has been submitted as " + run + "; make a new one");
        }
    }

    /** As a file would have it. An error names the task in place of a line. */
    Yaml.Mapping tree() {
        var where = new SourceLocation("the experiment " + name, 0);
        Yaml.Mapping all = Yaml.Mapping.empty(where);
        for (var step : steps.entrySet()) {
            all = all.with(
                    step.getKey(),
                    YamlConverter.mapping(
                            Map.of(
                                    "tasks",
                                    step.getValue().stream().map(Task::tree).toList()),
                            where));
        }
        return YamlConverter.mapping(keys, where)
                .with("name", YamlConverter.tree(name, where))
                .with("steps", all);
    }
}
