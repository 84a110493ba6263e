package dev.sortie.importers.dpdispatcher;

import dev.sortie.files.Home;
import dev.sortie.model.Hash;
import dev.sortie.model.Plugins;
import dev.sortie.model.Resources;
import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Origin;
import dev.sortie.spec.config.PoolCheck;
import dev.sortie.spec.experiment.ExperimentReader;
import dev.sortie.spec.experiment.ParsedExperiment;
import dev.sortie.spec.experiment.RunOptions;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A submission of DPDispatcher as an experiment, with the pool that it runs on. Both are named after what the file says,
 * so the same file gives the same names.
 *
 * @param poolText may hold a password
 * @param notes what the file asks for and Sortie does another way
 */
public record DpSubmission(ParsedExperiment experiment, String pool, String poolText, List<String> notes) {
    private static final String STEP = "task";

    /** These are too many to change one by one, and each of a task's keys is either used or unknown. */
    private static final List<String> PER_TASK =
            List.of("task_list", "belonging_jobs", "forward_common_files", "backward_common_files");

    /** Whether a file's keys are those of a submission, or of a part of one. */
    static boolean matches(Yaml.Mapping root) {
        return !root.has("steps")
                && Stream.of("task_list", "belonging_jobs", "machine", "work_base")
                        .anyMatch(root::has);
    }

    /** {@code environment} is the submitting shell's. */
    public static DpSubmission read(
            Yaml.Mapping written, Path file, RunOptions options, Map<String, String> environment, Home home) {
        var notes = new ImportNotes();
        var root = new DpSection(written, notes);
        if (!options.pools().isEmpty() || !options.settings().isEmpty()) {
            throw SortieException.badInput(
                    "a DPDispatcher submission names its own machine and has no parameters; leave out --pool and --set");
        }
        List<DpSection> tasks = tasks(root);
        DpSection place = root.section("machine");
        DpMachine machine = DpMachine.read(place);
        if (machine.unsupported() != null) {
            throw place.mapping.where().error(machine.unsupported());
        }
        var translation = new DpResourceMapper(machine, root.section("resources"), tasks.size());
        String poolText = YamlConverter.text(translation.pool);
        String pool = "dp-" + Hash.ofParts(List.of(poolText)).hex().substring(0, 8);
        for (PoolCheck check : Plugins.all(PoolCheck.class)) {
            check.check(pool, YamlConverter.mapping(translation.pool, place.mapping.where()), home);
        }

        var files = new DpTaskFiles(base(root, place, file), machine.remote());
        Map<String, Yaml> common = machine.inPlace() ? Map.of() : files.inputs("", root.list("forward_common_files"));
        List<Object> commonOutputs = files.outputs("", root.list("backward_common_files"), true);
        var inPlace =
                new ArrayList<>(machine.inPlace() ? files.existing("", root.list("forward_common_files")) : List.of());
        var listed = new ArrayList<Yaml>();
        for (DpSection task : tasks) {
            Yaml path = task.get("task_work_path")
                    .orElseGet(() -> YamlConverter.tree(task.required("task_work_path"), task.mapping.where()));
            String folder = files.inside("", path);
            var keys = new LinkedHashMap<String, Object>(Map.of(
                    "run",
                    script(task, translation.closing),
                    "params",
                    Map.of("task_work_path", folder.isEmpty() ? "." : folder)));
            List<Yaml> forward = task.list("forward_files");
            List<Object> outputs = files.outputs(folder, task.list("backward_files"), false);
            outputs.addAll(commonOutputs);
            if (!machine.inPlace()) {
                var inputs = new LinkedHashMap<>(common);
                inputs.putAll(files.inputs(folder, forward));
                keys.putAll(Map.of("inputs", inputs, "into", ".", "files", List.of(), "outputs", outputs));
            } else {
                inPlace.addAll(files.existing(folder, forward));
            }
            listed.add(YamlConverter.mapping(keys, task.mapping.where()));
        }
        root.noteRest();

        var step = new LinkedHashMap<>(translation.step);
        step.putAll(Map.of(
                "pool",
                pool,
                "setup",
                Stream.concat(
                                Stream.of(unstagedInputs(files, inPlace, translation, machine)),
                                setup(translation, machine, environment).stream())
                        .toList(),
                "resources",
                translation.asked(),
                "tasks",
                listed));
        String name = "dp-"
                + Hash.ofParts(List.of(
                                files.base().toString(),
                                poolText,
                                translation.setup.toString(),
                                translation.step.toString(),
                                new Yaml.Sequence(listed, written.where())
                                        .asValue()
                                        .text()))
                        .hex()
                        .substring(0, 10);
        Path out = options.out() != null
                ? options.out()
                : file.toAbsolutePath().resolveSibling(Origin.RESULTS_FOLDER).resolve(name);
        return new DpSubmission(
                ExperimentReader.read(
                        YamlConverter.mapping(Map.of("steps", Map.of(STEP, step)), written.where()),
                        files.base(),
                        file.toAbsolutePath(),
                        name,
                        new RunOptions(options.ids(), List.of(), Map.of(), out, options.cache(), options.now(), null)),
                pool,
                poolText,
                notes.complete(written.without(PER_TASK), DpSubmission::settings));
    }

    /** All that the machine and its resources come to. The paths only have to be told apart here. */
    private static Object settings(Yaml.Mapping written, ImportNotes notes) {
        var root = new DpSection(written, notes);
        DpSection place = root.section("machine");
        DpMachine machine = DpMachine.read(place);
        var translation = new DpResourceMapper(machine, root.section("resources"), 1);
        return List.of(
                translation.pool,
                translation.step,
                translation.asked(),
                translation.closing,
                setup(translation, machine, Map.of()),
                place.text("local_root"),
                root.text("work_base"));
    }

    /**
     * A line that changes with the inputs that no snapshot holds: the scripts that are sourced on this machine, and the forward
     * files of tasks that run in place. A run is continued, and a result reused, only while it stays the same.
     */
    private static String unstagedInputs(
            DpTaskFiles files, List<Path> inPlace, DpResourceMapper translation, DpMachine machine) {
        Stream<Path> sourced = translation.setup.stream()
                .filter(it -> !machine.remote() && it.startsWith("source "))
                .map(it -> files.base().resolve(Home.expand(it.split("\\s+", 3)[1])));
        List<String> versions = Stream.concat(sourced, inPlace.stream())
                .map(Path::toFile)
                .map(it -> it + " " + it.length() + " " + it.lastModified())
                .toList();
        return "# Unstaged inputs: " + Hash.ofParts(versions).hex().substring(0, 16);
    }

    @Override
    public String toString() {
        return experiment.plan().name();
    }

    /** A saved submission lists them by job. */
    private static List<DpSection> tasks(DpSection root) {
        var tasks = new ArrayList<>(root.list("task_list"));
        for (Yaml job : root.list("belonging_jobs")) {
            job.asMapping("belonging_jobs")
                    .entries()
                    .values()
                    .forEach(it -> tasks.addAll(it.asMapping("a job").list("job_task_list")));
        }
        if (tasks.isEmpty()) {
            throw root.mapping
                    .where()
                    .error(
                            "this has no 'task_list' to run; 'sortie import' turns a machine or its resources into Sortie's config");
        }
        return tasks.stream()
                .map(it -> root.part(it.asMapping("each of 'task_list'")))
                .toList();
    }

    /** DPDispatcher starts from the current folder. Failing that, the file's own is tried. */
    private static Path base(DpSection root, DpSection machine, Path file) {
        Path stated = Home.expand(machine.text("local_root").orElse("."))
                .resolve(root.text("work_base").orElse("."));
        return Stream.of(stated.toAbsolutePath(), file.toAbsolutePath().resolveSibling(stated))
                .filter(Files::isDirectory)
                .findFirst()
                .orElseThrow(() -> root.mapping
                        .at("work_base")
                        .error("there is no folder " + stated.normalize() + "; check 'work_base' and 'local_root'"))
                .normalize();
    }

    /** First undoes what Sortie does for a task and DPDispatcher does not. */
    private static List<String> setup(
            DpResourceMapper translation, DpMachine machine, Map<String, String> environment) {
        var reset = new ArrayList<>(Resources.THREAD_COUNTS);
        reset.addAll(translation.assignsGpus() ? List.of() : List.of("CUDA_VISIBLE_DEVICES"));
        var lines = new ArrayList<>(List.of("set +eu +o pipefail; unset " + String.join(" ", reset)));
        reset.stream()
                .filter(it -> machine.type().equals("local") && environment.containsKey(it))
                .forEach(name -> lines.add("export " + name + "=" + Shell.quote(environment.getOrDefault(name, ""))));
        if (machine.batch() && !translation.assignsGpus()) {
            lines.add("[[ -z $SORTIE_JOB_GPUS ]] || export CUDA_VISIBLE_DEVICES=$SORTIE_JOB_GPUS");
        }
        lines.add(translation.variables());
        lines.addAll(translation.setup);
        return lines;
    }

    /** The end of a failed task's errors is copied to Sortie's log, where {@code why} finds it. */
    private static String script(DpSection task, List<String> closing) {
        Function<String, Optional<String>> log = key -> task.text(key)
                .or(() -> Optional.of(key.equals("outlog") ? "log" : "err")
                        .filter(it -> !task.mapping.entries().containsKey(key)))
                .map(Shell::quote);
        Optional<String> errors = log.apply("errlog");
        return "cd \"$REMOTE_ROOT\" && mkdir -p \"./$task_work_path\" && cd \"./$task_work_path\" || exit\n( "
                + task.required("command") + "\n)"
                + log.apply("outlog").map(it -> " >>" + it).orElse("")
                + errors.map(it -> " 2>>" + it).orElse("")
                + " || { code=$?; "
                + errors.map(it -> "tail -n 20 -- " + it + "; ").orElse("") + "exit $code; }"
                + (closing.isEmpty() ? "" : "\ncd \"$REMOTE_ROOT\"\n" + String.join("\n", closing) + "\nexit 0");
    }
}
