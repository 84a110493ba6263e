package dev.sortie.importers.dpdispatcher;

import dev.sortie.files.Home;
import dev.sortie.model.Resources;
import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.Value;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.TextFile;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A machine and its {@code resources}, as the keys of a pool and of a step. */
final class DpResourceMapper {
    /** DPDispatcher submits every job at once. */
    private static final int MOST_JOBS = 1000;

    private static final int MOST_SHELL_JOBS = 64;
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{|}}|\\{(\\w+)(?:\\[(\\w+)])?}");

    final Map<String, Object> pool = new LinkedHashMap<>();
    final Map<String, Object> step = new LinkedHashMap<>();
    final List<String> setup = new ArrayList<>();
    /** What runs after a task that has succeeded. */
    final List<String> closing;

    private final DpMachine machine;
    private final DpSection resources;
    private final DpSection strategy;
    private final DpSection extras;
    private final int nodes;
    private final int cpus;
    private final int gpus;
    private final int perGpu;
    private final int atOnce;
    private final int group;
    private final String queue;

    /** Whether this is for a step that the user completes, and not for a submission that runs as it is. */
    private final boolean imported;

    /** {@code tasks} is 0 where the file lists none. */
    DpResourceMapper(DpMachine machine, DpSection resources, int tasks) {
        this.machine = machine;
        this.resources = resources;
        imported = tasks == 0;
        strategy = resources.section("strategy");
        extras = resources.section("kwargs");
        nodes = Math.max(1, resources.number("number_node", 0, 1));
        cpus = Math.max(1, resources.number("cpu_per_node", 0, 1));
        gpus = resources.number("gpu_per_node", 0, 0);
        group = resources.number("group_size", 0, 1);
        queue = resources.text("queue_name").orElse("");
        int parallel = resources.number("para_deg", 1, 1);
        perGpu = strategy.flag("if_cuda_multi_devices", false) ? parallel : 0;
        if (perGpu > 0 && (gpus == 0 || nodes > 1 || perGpu > Resources.WHOLE_GPU)) {
            throw strategy.mapping
                    .at("if_cuda_multi_devices")
                    .error("'if_cuda_multi_devices' needs one node, at least one GPU, and at most 1000 tasks per GPU");
        }
        atOnce = Math.min(
                perGpu > 0 ? perGpu * gpus : parallel, group == 0 || machine.array() ? Integer.MAX_VALUE : group);
        resources.get("batch_type");
        pool.put("type", machine.type());
        pool.putAll(machine.keys());
        if (machine.batch()) {
            batchPool();
        } else {
            shellPool(tasks);
        }
        stepKeys();
        environment();
        closing = resources.texts("append_script");
    }

    /** The variables that DPDispatcher gives its tasks. */
    String variables() {
        return "export REMOTE_ROOT=$PWD DPDISPATCHER_NUMBER_NODE=" + nodes + " DPDISPATCHER_CPU_PER_NODE=" + cpus
                + " DPDISPATCHER_GPU_PER_NODE=" + gpus + " DPDISPATCHER_QUEUE_NAME=" + Shell.quote(queue)
                + " DPDISPATCHER_GROUP_SIZE=" + group;
    }

    /** Whether each task is given a GPU of its own or a share of one, rather than seeing all that its job has. */
    boolean assignsGpus() {
        return perGpu > 0;
    }

    /** For a step of Sortie's own, whose tasks see only the GPUs that they ask for. */
    void askForGpus(Map<String, Object> asked) {
        if (perGpu == 0 && gpus > 0) {
            asked.put("gpus", gpus);
        }
    }

    Map<String, Object> asked() {
        var asked = new LinkedHashMap<String, Object>();
        if (machine.batch() || (imported && cpusPerTask() > 1)) {
            asked.put("cpus", cpusPerTask());
        }
        // DPDispatcher asks for a rank per CPU.
        if (machine.batch() && cpusPerTask() > 1) {
            asked.put("ranks", cpusPerTask());
        }
        if (spansNodes()) {
            asked.put("nodes", nodes);
        }
        if (perGpu > 0) {
            asked.put(
                    "gpus", BigDecimal.valueOf(Resources.WHOLE_GPU / perGpu, 3).doubleValue());
        }
        return asked;
    }

    private boolean spansNodes() {
        return machine.batch() && nodes > 1 && !machine.type().equals("sge");
    }

    private int cpusPerTask() {
        return Math.max(1, cpus / atOnce);
    }

    private void batchPool() {
        List<String> header = strategy.text("customized_script_header_template_file")
                .map(this::header)
                .orElse(List.of());
        var directives = new ArrayList<String>();
        if (!header.isEmpty()) {
            pool.put("header", header);
        } else if (!queue.isEmpty()) {
            pool.put("partition", queue);
        }
        pool.put("cpus", cpus);
        if (gpus > 0) {
            pool.put("gpus", gpus);
        }
        ownGpuLine().ifPresent(line -> {
            pool.put("gpu_directive", "");
            directives.addAll(line.isEmpty() || !header.isEmpty() ? List.of() : List.of(line));
        });
        if (machine.type().equals("sge")) {
            pool.put(
                    "parallel_environment",
                    extras.text("pe_name").or(() -> extras.text("sge_pe_name")).orElse("mpi"));
            extras.drop("job_name", "jobs are found again by the names that Sortie gives them");
        }
        directives.addAll(resources.texts("custom_flags"));
        if (!directives.isEmpty()) {
            pool.put("directives", directives);
        }
        int perJob = machine.array() ? extras.number("slurm_job_size", 1, 1) : group;
        if (perJob > 0) {
            pool.put("group_size", perJob);
        }
        pool.put("tasks_at_once", perJob > 0 ? Math.min(perJob, atOnce) : atOnce);
        pool.put("max_jobs", perJob > 0 ? MOST_JOBS : 1);
        resources
                .text("wait_time")
                .filter(it -> !it.matches("[0.]+"))
                .ifPresent(it -> pool.put("submit_pause", it + "s"));
    }

    /** What stands in place of the dialect's request for GPUs, if anything does. */
    private Optional<String> ownGpuLine() {
        Optional<String> custom = extras.text("custom_gpu_line");
        if (!machine.type().equals("lsf")) {
            return custom.or(() -> Optional.of("").filter(it -> machine.type().equals("sge") && gpus > 0));
        }
        boolean used = extras.flag("gpu_usage", false);
        boolean exclusive = extras.flag("gpu_exclusive", true);
        String line = extras.flag("gpu_new_syntax", false)
                ? "-gpu 'num=" + gpus + ":mode=shared:j_exclusive=" + (exclusive ? "yes" : "no") + "'"
                : "-R \"select[ngpus >0] rusage[ngpus_excl_p=" + gpus + "]\"";
        return custom.or(() -> Optional.of(used ? line : "").filter(it -> gpus > 0));
    }

    private List<String> header(String name) {
        SourceLocation where = strategy.mapping.at("customized_script_header_template_file");
        Path beside = Path.of(where.file()).resolveSibling(name);
        String template =
                where.locate(() -> TextFile.read(Files.exists(Home.expand(name)) ? Home.expand(name) : beside, name));
        Map<String, Object> values = Map.of(
                "number_node",
                nodes,
                "cpu_per_node",
                cpus,
                "gpu_per_node",
                gpus,
                "queue_name",
                queue,
                "group_size",
                group);
        return PLACEHOLDER
                .matcher(template)
                .replaceAll(it -> Matcher.quoteReplacement(
                        it.group(1) == null
                                ? it.group().substring(1)
                                : (it.group(2) != null
                                                ? (it.group(1).equals("kwargs")
                                                                ? extras
                                                                : resources.section(it.group(1)))
                                                        .text(it.group(2))
                                                : Optional.ofNullable(values.get(it.group(1)))
                                                        .map(Object::toString)
                                                        .or(() -> resources.text(it.group(1))))
                                        .orElseThrow(() -> where.error("the header has the placeholder " + it.group()
                                                + ", for which the resources give no value"))))
                .lines()
                .filter(it -> !it.isBlank() && !it.startsWith("#!"))
                .toList();
    }

    /** A submission's task takes one of the pool's CPUs, so there these only count how many run at a time. */
    private void shellPool(int tasks) {
        if (!imported) {
            pool.put("cpus", atOnce * (group == 0 ? 1 : Math.min(MOST_SHELL_JOBS, (tasks + group - 1) / group)));
        } else if (group == 0) {
            pool.put("cpus", atOnce * cpusPerTask());
        }
        if (perGpu > 0) {
            pool.put("gpus", IntStream.range(0, gpus).boxed().toList());
        }
        if (resources.text("wait_time").filter(it -> !it.matches("[0.]+")).isPresent()) {
            resources.drop("wait_time", "without a scheduler there is no submission to pause after");
        }
        resources.texts("custom_flags").stream()
                .filter(it -> !it.startsWith("#"))
                .forEach(setup::add);
        if (resources.list("custom_flags").stream()
                .anyMatch(it -> it.asText("custom_flags").startsWith("#"))) {
            resources.drop("custom_flags", "without a scheduler, those that start with '#' mean nothing");
        }
    }

    private void stepKeys() {
        step.put("workspace", machine.inPlace() ? "in-place" : "resume");
        step.put("retries", machine.retries());
        strategy.get("ratio_unfinished")
                .map(ratio -> ratio.as("ratio_unfinished", text -> {
                    double share = Value.string(text).number().orElse(-1);
                    if (share < 0 || share >= 1) {
                        throw SortieException.badInput(
                                "'ratio_unfinished' must be at least 0 and under 1, not '" + text + "'");
                    }
                    return BigDecimal.valueOf(share)
                            .setScale(10, RoundingMode.HALF_UP)
                            .movePointRight(2)
                            .stripTrailingZeros();
                }))
                .filter(it -> it.signum() > 0)
                .ifPresent(percent -> {
                    step.put("tolerate", percent.toPlainString() + "%");
                    step.put("stragglers", "stop");
                });
    }

    /** These are shell text in DPDispatcher too, which is how {@code $PATH} in a value works. */
    private void environment() {
        // DPDispatcher sets no thread counts, so a program that is started once uses all the CPUs.
        if (machine.batch() && !spansNodes() && cpusPerTask() > 1) {
            setup.add("export {" + String.join(",", Resources.THREAD_COUNTS) + "}=$SORTIE_CPUS");
        }
        if (resources.flag("module_purge", false)) {
            setup.add("module purge");
        }
        resources.texts("module_unload_list").forEach(it -> setup.add("module unload " + it));
        resources.texts("module_list").forEach(it -> setup.add("module load " + it));
        resources.texts("source_list").forEach(it -> setup.add("source " + it));
        resources
                .get("envs")
                .ifPresent(all -> all.asMapping("envs").entries().forEach((name, values) -> {
                    if (!name.startsWith("_comment")) {
                        values.asList().forEach(value -> setup.add("export " + name + "=" + value.asText(name)));
                    }
                }));
        setup.addAll(resources.texts("prepend_script"));
    }
}
