package dev.sortie.runner.staging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * The trees that one node's attempts share, each prepared there once per run. That is done beside the staging, so large files
 * hold up only the attempts that need them. A tree is kept while an attempt has it, and a little longer for the next.
 */
public final class SharedFiles {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long LARGE_BYTES = 64 << 20;

    /** Gets a tree onto the node. It may give up, with a {@link CancellationException}, once the tree is not wanted. */
    public interface Preparation {
        void run(Launch first, Prepared tree) throws IOException;
    }

    /** One preparation of a tree. */
    public static final class Prepared {
        private final Tree files;
        private final String folder;
        private final CompletableFuture<Prepared> done = new CompletableFuture<>();
        private final Map<AttemptId, BooleanSupplier> takers = new ConcurrentHashMap<>();
        private long releasedAt;

        /** The first part of its name tells a slot that it has these files already, also from an earlier preparation. */
        private Prepared(Tree files, String parent) {
            this.files = files;
            folder = parent + "/"
                    + Hash.of(Json.write(files).getBytes(UTF_8)).hex().substring(0, 32) + "."
                    + Long.toHexString(ThreadLocalRandom.current().nextLong());
        }

        public Tree files() {
            return files;
        }

        /** Where it is to be, if it needs a folder. */
        public String folder() {
            return folder;
        }

        public void requireWanted() {
            if (takers.values().stream().noneMatch(BooleanSupplier::getAsBoolean)) {
                throw new CancellationException();
            }
        }
    }

    private record Key(RunId run, Tree files) {}

    private final Preparation preparation;
    private final ExecutorService small = Threads.pool("share", 2);
    private final ExecutorService large = Threads.pool("share-large", 2);
    private final Map<Key, Prepared> current = new HashMap<>();
    private final Map<Prepared, Key> kept = new LinkedHashMap<>();
    private final Map<AttemptId, List<Prepared>> taken = new HashMap<>();

    public SharedFiles(Preparation preparation) {
        this.preparation = preparation;
    }

    /** Has trees prepared in a folder on the node, and keeps them until the attempt's release. */
    public synchronized List<Prepared> take(Launch launch, List<Tree> trees, String folder, BooleanSupplier wanted) {
        release(launch.id());
        var all = new ArrayList<Prepared>();
        for (Tree files : trees) {
            var key = new Key(launch.id().run(), files);
            Prepared known = current.get(key);
            Prepared tree =
                    known == null || known.done.isCompletedExceptionally() ? new Prepared(files, folder) : known;
            tree.takers.put(launch.id(), wanted);
            if (!tree.equals(known)) {
                current.put(key, tree);
                kept.put(tree, key);
                (files.size() < LARGE_BYTES ? small : large).execute(() -> prepare(launch, tree));
            }
            all.add(tree);
        }
        if (!all.isEmpty()) {
            taken.put(launch.id(), all);
        }
        return all;
    }

    private void prepare(Launch first, Prepared tree) {
        try {
            tree.done.complete(WorkspaceContents.pastDamage(() -> {
                tree.requireWanted();
                preparation.run(first, tree);
                return tree;
            }));
        } catch (IOException | RuntimeException e) {
            tree.done.completeExceptionally(e);
        }
    }

    /** What an attempt has to wait for, if not all of these are ready. */
    public static Optional<CompletableFuture<?>> waitFor(List<Prepared> trees) {
        CompletableFuture<?> all =
                CompletableFuture.allOf(trees.stream().map(it -> it.done).toArray(CompletableFuture<?>[]::new));
        return all.isDone() && !all.isCompletedExceptionally() ? Optional.empty() : Optional.of(all);
    }

    public synchronized void release(AttemptId attempt) {
        for (Prepared tree : requireNonNullElse(taken.remove(attempt), List.<Prepared>of())) {
            tree.takers.remove(attempt);
            tree.releasedAt = System.nanoTime();
        }
    }

    /** The attempt's trees are prepared anew for whoever asks next. */
    public synchronized void distrust(AttemptId attempt) {
        taken.getOrDefault(attempt, List.of()).forEach(it -> current.remove(kept.get(it), it));
    }

    public synchronized boolean hasUnused() {
        return kept.keySet().stream().anyMatch(SharedFiles::isUnused);
    }

    /** Forgets the trees that no attempt has had for a while, and returns their folders. */
    public synchronized List<String> removeUnused() {
        List<Prepared> unused =
                kept.keySet().stream().filter(SharedFiles::isUnused).toList();
        unused.forEach(it -> current.remove(kept.remove(it), it));
        return unused.stream().map(Prepared::folder).toList();
    }

    /** The node has no attempts, and its folders are about to be removed. */
    public synchronized void clear() {
        kept.keySet().forEach(it -> it.takers.clear());
        current.clear();
        kept.clear();
        taken.clear();
    }

    /** The content of all the trees that are kept. */
    public synchronized Set<Hash> hashes() {
        return kept.keySet().stream().flatMap(it -> it.files.hashes().stream()).collect(Collectors.toSet());
    }

    private static boolean isUnused(Prepared tree) {
        return tree.takers.isEmpty() && tree.done.isDone() && System.nanoTime() - tree.releasedAt > IDLE_NANOS;
    }
}
