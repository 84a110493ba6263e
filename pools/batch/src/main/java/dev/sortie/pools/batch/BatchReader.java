package dev.sortie.pools.batch;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.pools.batch.dialect.BatchConfig;
import dev.sortie.pools.batch.dialect.Dialect;
import dev.sortie.spec.yaml.Yaml;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the keys by which a pool uses a batch scheduler. */
public final class BatchReader {
    public static final List<String> KEYS = List.of(
            "partition",
            "account",
            "qos",
            "priority",
            "cpus",
            "gpus",
            "gpu_type",
            "memory",
            "time",
            "directives",
            "header",
            "gpu_directive",
            "max_jobs",
            "group_size",
            "tasks_at_once",
            "poll",
            "submit_pause",
            "idle",
            "disk_delay",
            "stage_ahead",
            "stage_limit");

    private static final int MOST = 100_000;

    private BatchReader() {}

    public static BatchConfig read(Yaml.Mapping pool, Dialect dialect) {
        List<String> replacement = lines(pool, "header", dialect);
        List<String> extra = lines(pool, "directives", dialect);
        OptionalLong typedTime = Stream.concat(replacement.stream(), extra.stream())
                .filter(it -> it.startsWith(dialect.prefix()))
                .flatMapToLong(it -> dialect.typedTime(it).stream())
                .reduce((earlier, later) -> later);
        if (typedTime.isPresent() && pool.has("time")) {
            throw pool.at("time").error("the time limit is also given in 'directives' or 'header'; keep one");
        }

        if (pool.get("gpus").orElse(null) instanceof Yaml.Sequence) {
            throw pool.at("gpus")
                    .error("the scheduler picks the GPUs, so here 'gpus' is how many a job may ask for, as in gpus: 4");
        }
        return new BatchConfig(
                new BatchConfig.Size(
                        count(pool, "cpus", 1, 0),
                        count(pool, "gpus", 0, 0),
                        pool.parse("memory", Quantities::bytes).orElse(0L),
                        pool.parse("time", Quantities::seconds).orElse(typedTime.orElse(0)),
                        count(pool, "group_size", 1, 0),
                        count(pool, "tasks_at_once", 1, 0)),
                new BatchConfig.Header(
                        word(pool, "partition"),
                        word(pool, "account"),
                        word(pool, "qos"),
                        pool.parse("priority", it -> Quantities.integer(it, -MOST, MOST))
                                .orElse(null),
                        word(pool, "gpu_type"),
                        dialect.ownKeys().stream()
                                .filter(pool::has)
                                .collect(Collectors.toMap(key -> key, key -> requireNonNull(word(pool, key)))),
                        pool.has("gpu_directive") ? String.join("\n", lines(pool, "gpu_directive", dialect)) : null,
                        replacement,
                        extra,
                        typedTime.isPresent()),
                new BatchConfig.Pace(
                        count(pool, "max_jobs", 1, 10),
                        duration(pool, "poll", 1, 15),
                        duration(pool, "submit_pause", 0, 0),
                        duration(pool, "idle", 0, 20),
                        duration(pool, "disk_delay", 0, 60),
                        count(pool, "stage_ahead", 1, 10_000),
                        pool.parse("stage_limit", Quantities::bytes).orElse(50L << 30)));
    }

    /** A line that starts with a dash gets the scheduler's prefix. Any other stays as it is. */
    private static List<String> lines(Yaml.Mapping pool, String key, Dialect dialect) {
        return pool.list(key).stream()
                .flatMap(it -> it.asText(key).lines())
                .filter(it -> !it.isBlank())
                .map(it -> it.strip().startsWith("-")
                        ? dialect.prefix() + " " + it.strip()
                        : it.strip().startsWith("#") ? it.strip() : it)
                .toList();
    }

    private static @Nullable String word(Yaml.Mapping pool, String key) {
        return pool.parse(key, text -> {
                    if (!BatchConfig.WORD.matcher(text).matches()) {
                        throw SortieException.badInput("'" + key
                                + "' must be one word without quotes or spaces; put anything else under 'directives'");
                    }
                    return text;
                })
                .orElse(null);
    }

    private static int count(Yaml.Mapping pool, String key, int least, int otherwise) {
        return pool.parse(key, it -> Quantities.integer(it, least, MOST)).orElse(otherwise);
    }

    private static Duration duration(Yaml.Mapping pool, String key, long least, long otherwise) {
        long seconds = pool.parse(key, Quantities::seconds).orElse(otherwise);
        if (seconds < least) {
            throw pool.at(key).error("'" + key + "' must be at least " + least + "s");
        }
        return Duration.ofSeconds(seconds);
    }
}
