package dev.sortie.server.runs;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.Resources;
import dev.sortie.model.Value;
import dev.sortie.model.plan.Container;
import dev.sortie.model.plan.EnvValue;
import dev.sortie.model.plan.Task;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.plan.Templates;
import dev.sortie.pool.Launch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out what a task's cache key is made of. This is the only such list. */
final class CacheKeys {
    /** Raise this when an ingredient changes its meaning, so that no result of another form passes for a hit. */
    static final String VERSION = "2";

    private final Cache.Pools pools;

    CacheKeys(Cache.Pools pools) {
        this.pools = pools;
    }

    /** The ingredients for each place where a task could run. There are none if no node has its image yet. */
    List<Map<String, String>> candidates(
            Run run, Task task, List<String> onPools, @Nullable String node, Staging staging) {
        Launch.Image image = staging.image(task);
        Map<String, String> common = common(run, task, staging);
        var all = new LinkedHashSet<Map<String, String>>();
        for (String pool : onPools) {
            List<String> places = image == null
                    ? List.of(pools.identity(pool))
                    : image.context() != null ? List.of(image.name()) : pools.digests(run.id(), pool, node, image);
            List<String> inherited = pools.inheritedVariables(run, pool, node, image != null).stream()
                    .map(it -> run.variableDigests.computeIfAbsent(it, CacheKeys::variablesDigest))
                    .distinct()
                    .toList();
            for (String place : places) {
                for (String variables : inherited) {
                    var parts = new LinkedHashMap<>(common);
                    parts.put((image == null ? CacheKeyPart.POOL : CacheKeyPart.IMAGE).id, place);
                    parts.put(CacheKeyPart.VARIABLES.id, variables);
                    all.add(parts);
                }
            }
        }
        return List.copyOf(all);
    }

    static Hash key(Map<String, String> ingredients) {
        return Hash.ofParts(namesAndValues(new TreeMap<>(ingredients)));
    }

    /** Finds "the same task" in another run, whatever has changed about it. */
    static Hash identity(Run run, Task task) {
        String listed = run.graph().step(task.id().step()).listsTasks()
                ? requireNonNullElse(task.name(), task.id().toString())
                : run.replicates.of(task.id());
        return Hash.ofParts(List.of(
                run.terms().owner().team(),
                run.plan().name(),
                task.id().step(),
                listed,
                Value.toJson(new TreeMap<>(task.params()))));
    }

    /** What is the same wherever the task runs. Each result stores it, so what is at its default is left out. */
    private static Map<String, String> common(Run run, Task task, Staging staging) {
        TaskSpec spec = task.spec();
        Resources resources = task.resources();
        var parts = new LinkedHashMap<String, String>();
        BiConsumer<CacheKeyPart, String> put = (ingredient, value) -> {
            if (!value.isEmpty()) {
                parts.put(ingredient.id, value);
            }
        };
        put.accept(CacheKeyPart.VERSION, VERSION);
        put.accept(
                CacheKeyPart.TEAM,
                run.terms().owner().hasTeam() ? run.terms().owner().team() : "");
        put.accept(CacheKeyPart.COMMAND, digest(Stream.of(spec.command().run())));
        put.accept(CacheKeyPart.SETUP, digest(Stream.ofNullable(spec.command().setup())));
        if (spec.command().check() != null || !spec.command().okExit().equals(List.of(0))) {
            put.accept(
                    CacheKeyPart.CHECK,
                    digest(Stream.of(
                            requireNonNullElse(spec.command().check(), ""),
                            spec.command().okExit().toString())));
        }
        // A command sees a value's spelling, and SORTIE_PARAMS its type.
        put.accept(
                CacheKeyPart.PARAMS,
                digest(new TreeMap<>(task.params())
                        .entrySet().stream()
                                .flatMap(it -> Stream.of(
                                        it.getKey(),
                                        it.getValue().text(),
                                        it.getValue().toJson()))));
        put.accept(CacheKeyPart.REPLICATE, run.replicates.of(task.id()));
        put.accept(
                CacheKeyPart.ENV,
                digest(spec.environment().variables().entrySet().stream()
                        .sorted(Map.Entry.comparingByKey())
                        .flatMap(it -> Stream.of(
                                it.getKey(), new EnvValue(it.getValue()).shellWord(it.getKey(), task.params())))));
        put.accept(
                CacheKeyPart.SECRETS,
                digest(spec.environment().secrets().stream()
                        .sorted()
                        .flatMap(it -> Stream.of(it, run.environment().getOrDefault(it, "")))));
        put.accept(
                CacheKeyPart.OUTPUTS,
                digest(spec.data().outputs().stream()
                        .map(it -> it.optional() + ":" + Templates.fill(it.path(), task.params()))
                        .sorted()));
        put.accept(CacheKeyPart.SIZE, resources.cpus() + "," + resources.milliGpus() + "," + resources.nodes());
        put.accept(CacheKeyPart.SYMLINKS, spec.data().keepLinks() ? "keep" : "");
        put.accept(
                CacheKeyPart.CONTAINER,
                spec.environment().container().equals(Container.USUAL)
                        ? ""
                        : digest(Stream.of(Json.write(spec.environment().container()))));
        put.accept(CacheKeyPart.LOG_METRICS, spec.reporting().logMetrics() ? "true" : "");
        parts.putAll(staging.ingredients(task));
        return parts;
    }

    private static String variablesDigest(Map<String, String> variables) {
        return digest(namesAndValues(SessionVariables.removedFrom(variables)).stream());
    }

    private static List<String> namesAndValues(Map<String, String> map) {
        var texts = new ArrayList<String>();
        map.forEach((name, value) -> Collections.addAll(texts, name, value));
        return texts;
    }

    /** Half of a SHA-256, since each result stores several of these and 128 bits are ample. Empty if there are no parts. */
    private static String digest(Stream<String> parts) {
        List<String> all = parts.toList();
        return all.isEmpty() ? "" : Hash.ofParts(all).hex().substring(0, 32);
    }
}
