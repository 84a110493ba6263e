package dev.sortie.cli.submit;

import dev.sortie.spec.OneLiner;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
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
            names = "--mlsteam",
            description = "Give the task MLSteam's $JOB_DIR, param.yml, $METRICS_PATH and metrics in the log.")
    boolean mlsteam;

    @Option(
            names = "--placeholders",
            description = "The same, and replace the words JOB_DIR, DATASET_DIR and JOB_ID in the command.")
    boolean placeholders;

    @Option(names = "--in-place", description = "Run in this folder, with nothing staged or cached.")
    boolean inPlace;

    @Mixin
    TaskOptions task;

    @Option(
            names = "--nodes",
            paramLabel = "N",
            description = "Nodes per task, on a batch pool; CPUs, GPUs and memory are per node.")
    @Nullable
    String nodes;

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
                .set("image", "--image", task.image)
                .set("setup", "--setup", task.setup)
                .set("code", "--code", code)
                .set("dataset", "--dataset", task.dataset)
                .set("mlsteam", "--mlsteam", placeholders ? "placeholders" : mlsteam ? "true" : null)
                .set("rows", "--rows", rows)
                .list("folders", "--folders", folders)
                .list("files", "--files", files)
                .list("outputs", "--output", outputs)
                .list("secrets", "--secret", secrets)
                .set("workspace", "--in-place", inPlace ? "in-place" : null)
                .set("retries", "--retries", retries)
                .set("priority", "--priority", priority)
                .set("tolerate", "--tolerate", tolerate)
                .set("stragglers", "--stop-stragglers", stopStragglers ? "stop" : null)
                .entry("resources", "nodes", "--nodes", nodes);
        task.resources().forEach((key, value) -> step.entry("resources", key, "--" + key.replace('_', '-'), value));
        matrix.forEach((axis, values) -> step.entry("matrix", axis, "--matrix", values));
        inputs.forEach((path, source) -> step.entry("inputs", path, "--input", source));
        env.forEach((variable, value) -> step.entry("env", variable, "--env", value));
        return step;
    }
}
