package dev.sortie.cli;

import dev.sortie.spec.OneLiner;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that describe the one step of {@code sortie run ... -- COMMAND}. */
final class StepOptions {
    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "With a command: the experiment's name (default: the program's).")
    @Nullable
    String name;

    @Option(names = "--matrix", paramLabel = "NAME=A,B", description = "One task per combination; 1..3 is a range.")
    Map<String, String> matrix = new LinkedHashMap<>();

    @Option(names = "--rows", paramLabel = "FILE", description = "One task per row of a CSV, TSV or JSON Lines file.")
    @Nullable
    String rows;

    @Option(
            names = "--folders",
            paramLabel = "GLOB",
            description = "One task per folder; outputs return into it. Quote the glob.")
    List<String> folders = new ArrayList<>();

    @Option(names = "--files", paramLabel = "GLOB", description = "What to snapshot from this folder.")
    List<String> files = new ArrayList<>();

    @Option(names = "--input", paramLabel = "NAME=SOURCE", description = "Put a file or folder into the workspace.")
    Map<String, String> inputs = new LinkedHashMap<>();

    @Option(names = "--output", paramLabel = "GLOB", description = "What each task must leave, and what comes back.")
    List<String> outputs = new ArrayList<>();

    @Option(
            names = "--code",
            paramLabel = "SOURCE",
            description = "In place of this folder: git+URL[#REF], run://RUN or persistent://POOL[/PATH].")
    @Nullable
    String code;

    @Option(
            names = "--dataset",
            paramLabel = "NAME",
            description = "Put a dataset at $DATASET_DIR; NAME@VERSION for an older one.")
    @Nullable
    String dataset;

    @Option(
            names = "--mlsteam",
            description = "Give the task MLSteam's $JOB_DIR, param.yml, $METRICS_PATH and metrics in the log.")
    boolean mlsteam;

    @Option(
            names = "--placeholders",
            description = "The same, and replace the words JOB_DIR, DATASET_DIR and JOB_ID in the command.")
    boolean placeholders;

    @Option(names = "--in-place", description = "Run in this folder, with nothing staged or cached.")
    boolean inPlace;

    @Option(names = "--image", paramLabel = "IMAGE", description = "Run in a container.")
    @Nullable
    String image;

    @Option(names = "--cpus", paramLabel = "N", description = "CPUs per task (default: 1).")
    @Nullable
    String cpus;

    @Option(names = "--gpus", paramLabel = "N", description = "GPUs per task; 0.5 shares one.")
    @Nullable
    String gpus;

    @Option(names = "--gpu-type", paramLabel = "TEXT", description = "Part of the GPU model's name.")
    @Nullable
    String gpuType;

    @Option(names = "--memory", paramLabel = "SIZE", description = "Memory per task, such as 4GB.")
    @Nullable
    String memory;

    @Option(
            names = "--nodes",
            paramLabel = "N",
            description = "Nodes per task, on a batch pool; CPUs, GPUs and memory are per node.")
    @Nullable
    String nodes;

    @Option(names = "--host", paramLabel = "NAME", description = "The one node of the pool to run on.")
    @Nullable
    String host;

    @Option(names = "--time", paramLabel = "LIMIT", description = "Time limit per attempt, such as 90m.")
    @Nullable
    String time;

    @Option(names = "--retries", paramLabel = "N", description = "How often a failed task is tried again.")
    @Nullable
    String retries;

    @Option(names = "--tolerate", paramLabel = "SHARE", description = "How many tasks may fail, such as 5%%.")
    @Nullable
    String tolerate;

    @Option(names = "--stop-stragglers", description = "With --tolerate: cancel the rest once enough have succeeded.")
    boolean stopStragglers;

    @Option(names = "--priority", paramLabel = "N", description = "Higher goes first (default: 0).")
    @Nullable
    String priority;

    @Option(names = "--env", paramLabel = "NAME=VALUE", description = "Set a variable.")
    Map<String, String> env = new LinkedHashMap<>();

    @Option(
            names = "--secret",
            paramLabel = "NAME",
            description = "A variable of this shell whose value is hidden in logs.")
    List<String> secrets = new ArrayList<>();

    OneLiner toOneLiner() {
        var step = new OneLiner()
                .set("image", "--image", image)
                .set("code", "--code", code)
                .set("dataset", "--dataset", dataset)
                .set("mlsteam", "--mlsteam", placeholders ? "placeholders" : mlsteam ? "true" : null)
                .set("rows", "--rows", rows)
                .list("folders", "--folders", folders)
                .list("files", "--files", files)
                .list("outputs", "--output", outputs)
                .list("secrets", "--secret", secrets)
                .set("workspace", "--in-place", inPlace ? "in-place" : null)
                .set("retries", "--retries", retries)
                .set("priority", "--priority", priority)
                .entry("resources", "host", "--host", host)
                .set("tolerate", "--tolerate", tolerate)
                .set("stragglers", "--stop-stragglers", stopStragglers ? "stop" : null)
                .entry("resources", "nodes", "--nodes", nodes)
                .entry("resources", "cpus", "--cpus", cpus)
                .entry("resources", "gpus", "--gpus", gpus)
                .entry("resources", "gpu_type", "--gpu-type", gpuType)
                .entry("resources", "memory", "--memory", memory)
                .entry("resources", "time", "--time", time);
        matrix.forEach((axis, values) -> step.entry("matrix", axis, "--matrix", values));
        inputs.forEach((path, source) -> step.entry("inputs", path, "--input", source));
        env.forEach((variable, value) -> step.entry("env", variable, "--env", value));
        return step;
    }
}
