package dev.sortie.cli.submit;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options for what one task gets, which {@code run ... -- COMMAND} and {@code notebook} share. */
public final class TaskOptions {
    @Option(names = "--cpus", paramLabel = "N", description = "CPUs (default: 1).")
    @Nullable
    String cpus;

    @Option(names = "--gpus", paramLabel = "N", description = "GPUs; 0.5 shares one.")
    @Nullable
    String gpus;

    @Option(names = "--gpu-type", paramLabel = "TEXT", description = "Part of the GPU model's name.")
    @Nullable
    String gpuType;

    @Option(names = "--memory", paramLabel = "SIZE", description = "Memory, such as 4GB.")
    @Nullable
    String memory;

    @Option(names = "--time", paramLabel = "LIMIT", description = "A time limit, such as 90m.")
    @Nullable
    String time;

    @Option(
            names = "--host",
            paramLabel = "NAME",
            description = "The node to run on. A notebook goes where its folder is, unless this is 'any'.")
    @Nullable
    String host;

    @Option(names = "--image", paramLabel = "IMAGE", description = "Run in a container.")
    public @Nullable String image;

    @Option(
            names = "--dataset",
            paramLabel = "NAME",
            description = "Put a dataset at $DATASET_DIR; NAME@VERSION for an older one.")
    public @Nullable String dataset;

    @Option(names = "--setup", paramLabel = "TEXT", description = "Run this first, as in 'module load python'.")
    public @Nullable String setup;

    /** By the keys of the experiment file. */
    public Map<String, String> resources() {
        var resources = new LinkedHashMap<String, String>();
        BiConsumer<String, @Nullable String> ask = (key, value) -> resources.compute(key, (any, none) -> value);
        ask.accept("cpus", cpus);
        ask.accept("gpus", gpus);
        ask.accept("gpu_type", gpuType);
        ask.accept("memory", memory);
        ask.accept("time", time);
        ask.accept("host", host);
        return resources;
    }
}
