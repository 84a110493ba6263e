package dev.sortie.server.runs;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.backend.Launch;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.Resources;
import dev.sortie.model.RunId;
import dev.sortie.model.Tree;
import dev.sortie.model.Value;
import dev.sortie.model.plan.Container;
import dev.sortie.model.plan.Job;
import dev.sortie.model.plan.Task;
import dev.sortie.model.plan.Templates;
import dev.sortie.model.state.CacheEntry;
import dev.sortie.model.state.Result;
import dev.sortie.store.BlobStore;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The result cache: what a key is made of, how a hit is found, and why a miss was one. */
public final class Cache {
    private static final int FILES_NAMED = 3;

    /** What the cache needs to know of the pools. */
    public interface Pools {
        boolean isLocal(String pool);

        /** What stands for a pool where a task has no image: its name, and the image that it gives such tasks. */
        String identity(String pool);

        /** The digests that an image has on a pool's nodes, or on the one node given. Nothing is pulled. */
        List<String> digests(RunId run, String pool, @Nullable String node, Launch.Image image);
    }

    private final Store store;
    private final Pools pools;
    private final Reused reused;

    public Cache(Store store, Pools pools, Reused reused) {
        this.reused = reused;
        this.pools = pools;
        this.store = store;
    }

    /**
     * Everything that a task's key is made of, by the name that a miss reports. This is the only such list.
     * Each result stores it, so what is at its default is left out.
     */
    private Map<String, String> ingredients(Run run, Task task, String pool, @Nullable String image, Staging staging) {
        Job job = task.job();
        Resources resources = task.resources();
        var env = new TreeMap<String, Value>();
        job.env().forEach((name, text) -> env.put(name, Value.string(Templates.fill(text, task.params()))));
        var parts = new LinkedHashMap<String, String>();
        if (run.terms().owner().hasTeam()) {
            parts.put("the team", run.terms().owner().team());
        }
        parts.put("the command", digest(job.run()));
        if (job.setup() != null) {
            parts.put("the setup", digest(job.setup()));
        }
        if (job.check() != null || !job.okExit().equals(List.of(0))) {
            parts.put("the check or the accepted exit codes", digest(job.check(), job.okExit()));
        }
        parts.put("the parameters", digest(Value.toJson(new TreeMap<>(task.params()))));
        if (!env.isEmpty()) {
            parts.put("'env'", digest(Value.toJson(env)));
        }
        parts.put(
                "the list of outputs",
                digest(job.outputs().stream()
                        .map(it -> it.optional() + ":" + Templates.fill(it.path(), task.params()))
                        .sorted()
                        .toArray()));
        parts.put("the CPU or GPU count", resources.cpus() + "," + resources.milliGpus());
        if (job.keepLinks()) {
            parts.put("'symlinks'", "keep");
        }
        if (!job.container().equals(Container.USUAL)) {
            parts.put("'container'", digest(Json.write(job.container())));
        }
        if (job.logMetrics()) {
            parts.put("'log_metrics'", "true");
        }
        parts.put(image == null ? "the pool" : "the image", image == null ? pools.identity(pool) : image);
        if (image == null && pools.isLocal(pool)) {
            parts.put("the submitting shell's PATH", digest(run.environment().get("PATH")));
        }
        parts.putAll(staging.ingredients(task));
        return parts;
    }

    /** The ingredients for each place where a task could run. There are none if no node has its image yet. */
    public List<Map<String, String>> candidates(
            Run run, Task task, List<String> onPools, @Nullable String node, Staging staging) {
        Launch.Image image = staging.image(task);
        var all = new LinkedHashSet<Map<String, String>>();
        for (String pool : onPools) {
            if (image == null || image.context() != null) {
                all.add(ingredients(run, task, pool, image == null ? null : image.name(), staging));
            } else {
                pools.digests(run.id(), pool, node, image)
                        .forEach(digest -> all.add(ingredients(run, task, pool, digest, staging)));
            }
        }
        return List.copyOf(all);
    }

    /** An earlier result whose files are all still stored. The lease then keeps them. */
    public Optional<Result> find(Run run, Task task, Staging staging, BlobStore.Lease lease) {
        if (task.job().reuse() != null) {
            return reused.find(run, task, identity(run, task))
                    .filter(it -> it.hashes().stream().allMatch(lease::has));
        }
        for (Map<String, String> ingredients : candidates(run, task, task.job().pools(), null, staging)) {
            for (Result result : store.tasks().cached(key(ingredients), run.id())) {
                CacheEntry found = result.cache();
                if (found != null && result.hashes().stream().allMatch(lease::has)) {
                    return Optional.of(result.withCache(new CacheEntry(
                            found.key(),
                            identity(run, task),
                            ingredients,
                            found.run(),
                            found.task(),
                            found.log(),
                            found.metrics())));
                }
            }
        }
        return Optional.empty();
    }

    /** Makes a successful attempt's result reusable. */
    public Result enter(Run run, Launch launch, Result result) throws IOException {
        Map<String, String> ingredients = candidates(
                        run,
                        launch.task(),
                        List.of(launch.attempt().pool()),
                        result.node(),
                        Staging.fromStore(run, store))
                .stream()
                .findFirst()
                .orElseThrow(() -> new IOException("the digest of its image is not known"));
        return result.withCache(new CacheEntry(
                key(ingredients),
                identity(run, launch.task()),
                ingredients,
                run.id(),
                launch.task().id(),
                stored(launch.log(), launch),
                stored(launch.metrics(), launch)));
    }

    private static @Nullable Hash stored(Path file, Launch launch) throws IOException {
        return file.toFile().length() > 0 && Files.isRegularFile(file)
                ? launch.blobs().add(file, true)
                : null;
    }

    /** Why a cacheable task was, or would be, no hit, judged against the runs before a sequence number. */
    public String explainMiss(Run run, Task task, Map<String, String> ingredients, long sequence) {
        if (!run.plan().cache()) {
            return "--no-cache was given";
        }
        CacheEntry before = store.tasks()
                .predecessor(identity(run, task), sequence)
                .map(Result::cache)
                .orElse(null);
        if (before == null) {
            return "no earlier run has a result for this step with these parameters";
        }
        var names = new LinkedHashSet<>(ingredients.keySet());
        names.addAll(before.ingredients().keySet());
        String changed = names.stream()
                .filter(name -> !Objects.equals(
                        ingredients.get(name), before.ingredients().get(name)))
                .map(name -> name + changedFiles(before.ingredients().get(name), ingredients.get(name)))
                .collect(Collectors.joining(" and "));
        return changed.isEmpty()
                ? "the same result of " + before.run() + " was not ready in time, or its files are gone from the store"
                : changed + " changed since " + before.run();
    }

    private String changedFiles(@Nullable String before, @Nullable String now) {
        if (before == null || now == null || !before.startsWith(Staging.TREE) || !now.startsWith(Staging.TREE)) {
            return "";
        }
        try {
            Set<Tree.Entry> a = entries(before);
            Set<Tree.Entry> b = entries(now);
            List<String> paths = Stream.concat(
                            a.stream().filter(it -> !b.contains(it)), b.stream().filter(it -> !a.contains(it)))
                    .map(Tree.Entry::path)
                    .filter(it -> !it.isEmpty())
                    .distinct()
                    .sorted()
                    .toList();
            String more = paths.size() > FILES_NAMED ? " and " + (paths.size() - FILES_NAMED) + " more" : "";
            return paths.isEmpty()
                    ? ""
                    : " (" + paths.stream().limit(FILES_NAMED).collect(Collectors.joining(", ")) + more + ")";
        } catch (IOException e) {
            return "";
        }
    }

    private Set<Tree.Entry> entries(String ingredient) throws IOException {
        return new HashSet<>(store.blobs()
                .read(new Hash(ingredient.substring(Staging.TREE.length())), Tree.class)
                .entries());
    }

    private static Hash key(Map<String, String> ingredients) {
        var texts = new ArrayList<String>();
        new TreeMap<>(ingredients).forEach((name, value) -> Collections.addAll(texts, name, value));
        return Hash.ofParts(texts);
    }

    private static Hash identity(Run run, Task task) {
        String listed = run.graph().step(task.id().step()).listsTasks()
                ? requireNonNullElse(task.name(), task.id().toString())
                : "";
        return Hash.ofParts(List.of(
                run.terms().owner().team(),
                run.plan().name(),
                task.id().step(),
                listed,
                Value.toJson(new TreeMap<>(task.params()))));
    }

    /** Half of a SHA-256: each result stores several of these, and 128 bits are ample. */
    private static String digest(@Nullable Object... parts) {
        var texts = new ArrayList<String>(parts.length);
        for (Object part : parts) {
            texts.add(part == null ? "" : "=" + part);
        }
        return Hash.ofParts(texts).hex().substring(0, 32);
    }
}
