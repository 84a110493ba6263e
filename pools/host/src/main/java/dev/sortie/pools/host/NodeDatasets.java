package dev.sortie.pools.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Blobs;
import dev.sortie.files.DamagedContentException;
import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.state.Failure;
import dev.sortie.pool.Activities;
import dev.sortie.pool.Launch;
import dev.sortie.runner.ExecutionEnvironment;
import dev.sortie.runner.WorkspaceException;
import dev.sortie.runner.remote.NodeFolder;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.Shells;
import dev.sortie.runner.shell.Tar;
import dev.sortie.runner.staging.TarSink;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.io.output.ProxyOutputStream;
import org.jspecify.annotations.Nullable;

/** The datasets on one node. Each version is sent once, appears only when whole, and is read-only. Files that are deleted from it later, as by a purge of a scratch disk, are sent again. */
final class NodeDatasets {
    /** Pools of one machine may share a folder. */
    private static final Map<String, Object> LOCKS = new ConcurrentHashMap<>();

    /** A look at a dataset holds for a second, or for this many times as long as it took. So looking costs a sweep 5% at most. */
    private static final int TRUSTED_TIMES = 20;

    private static final long TRUSTED_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** A listing of more files may be too long or too slow for a session that is kept. */
    private static final int SHORT_LISTING = 20_000;

    /** What a node's copy lacked, and until when that may be relied on. */
    private record Look(Tree lacking, boolean absent, long trustedUntil) {
        boolean whole() {
            return !absent && lacking.isEmpty();
        }
    }

    private final Shells shells;
    private final Activities activities;
    private final ExecutorService sender = Executors.newSingleThreadExecutor(Threads.named("datasets"));
    /** A run whose dataset is there must not wait for the sending of another. */
    private final ExecutorService looker = Executors.newSingleThreadExecutor(Threads.named("datasets-look"));
    /** By run too, so that each run looks afresh. */
    private final Map<List<Object>, CompletableFuture<Look>> known = new ConcurrentHashMap<>();

    NodeDatasets(Shells shells, Activities activities) {
        this.shells = shells;
        this.activities = activities;
    }

    CompletableFuture<?> ensure(Launch launch) {
        RunId run = launch.id().run();
        String site = launch.attempt().site();
        known.values().removeIf(it -> it.isCompletedExceptionally() || (it.isDone() && known.size() > 1000));
        return CompletableFuture.allOf(launch.datasets().entrySet().stream()
                .map(dataset -> known.compute(
                        List.of(run, site, dataset.getKey()),
                        (key, last) -> renewed(last, launch, dataset.getKey(), dataset.getValue())))
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Look> renewed(
            @Nullable CompletableFuture<Look> last, Launch launch, Hash hash, Supplier<Tree> files) {
        Supplier<CompletableFuture<Look>> sending = () ->
                CompletableFuture.supplyAsync(() -> onNode(launch, () -> send(launch, hash, files.get())), sender);
        if (last != null && !last.isDone()) {
            return last;
        }
        if (last == null || last.isCompletedExceptionally()) {
            return sending.get();
        }
        return System.nanoTime() - last.join().trustedUntil() < 0
                ? last
                : CompletableFuture.supplyAsync(() -> onNode(launch, () -> look(launch, hash, files.get())), looker)
                        .thenCompose(it -> it.whole() ? CompletableFuture.completedFuture(it) : sending.get());
    }

    /**
     * Removes all versions but some, and what was cut short of the others. {@code kept} is asked again once a version can't be
     * looked for, so a run that begins meanwhile either keeps it or sends it anew.
     */
    void retain(String site, Supplier<Set<Hash>> kept) throws IOException {
        known.values().removeIf(CompletableFuture::isDone);
        String folder = site + "/" + Launch.DATASETS;
        Set<Hash> unwanted = NodeFolder.foldersIn(shells, folder).stream()
                .filter(it -> it.matches("[0-9a-f]{64}(\\..*)?"))
                .map(it -> new Hash(it.substring(0, 64)))
                .collect(Collectors.toCollection(HashSet::new));
        unwanted.removeAll(kept.get());
        for (Hash hash : unwanted) {
            synchronized (lock(site, hash)) {
                known.values().removeIf(CompletableFuture::isDone);
                if (!kept.get().contains(hash)) {
                    shells.run(functions()
                            .call("remove_dataset", new ShellScript.NodePath(folder), hash)
                            .text());
                }
            }
        }
    }

    private static Object lock(String site, Hash hash) {
        return LOCKS.computeIfAbsent(Launch.datasetPath(site, hash), it -> new Object());
    }

    void close() {
        sender.shutdownNow();
        looker.shutdownNow();
    }

    private interface Work {
        Look run() throws IOException;
    }

    /** Tells the node's faults from those of the dataset, for which no other node would do better. */
    private static Look onNode(Launch launch, Work work) {
        try {
            return work.run();
        } catch (SortieException e) {
            if (e.code() != SortieException.Code.NOT_FOUND
                    && DamagedContentException.causeOf(e).isEmpty()) {
                throw e;
            }
            throw new ExecutionEnvironment.Unrunnable(Failure.Kind.INPUT, e.getMessage(), "");
        } catch (Session.Failed e) {
            throw new UncheckedIOException(
                    new WorkspaceException(e, "a dataset in " + launch.attempt().site()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Look look(Launch launch, Hash hash, Tree tree) throws IOException {
        long began = System.nanoTime();
        String script = inDatasets(launch.attempt().site(), "list_dataset", hash);
        var listing = new ByteArrayOutputStream();
        if (tree.entries().size() <= SHORT_LISTING) {
            listing.writeBytes(shells.bytes(script));
        } else {
            shells.stream(script, out -> {}, in -> in.transferTo(listing));
        }
        Set<String> there = new HashSet<>(Arrays.asList(listing.toString(UTF_8).split("\0")));
        long now = System.nanoTime();
        return new Look(
                tree.filter(path -> !there.contains(Tree.join(hash.hex(), path))),
                !there.contains(hash.hex()),
                now + Math.max(TRUSTED_NANOS, TRUSTED_TIMES * (now - began)));
    }

    private Look send(Launch launch, Hash hash, Tree tree) throws IOException {
        String site = launch.attempt().site();
        synchronized (lock(site, hash)) {
            Look look = look(launch, hash, tree);
            if (look.whole()) {
                return look;
            }
            tree.checkNoFileIsAFolder();
            var lacking = new WorkspaceContents(look.lacking(), Map.of(), Map.of());
            lacking.requireStored(launch.blobs(), it -> true);
            var sent = new AtomicLong();
            String total = Quantities.formatBytes(look.lacking().size());
            try (Activities.Shown shown = activities.show(
                    launch.id().run(),
                    () -> "sending a dataset: " + Quantities.formatBytes(sent.get()) + " of " + total)) {
                shells.stream(
                        inDatasets(site, "receive_dataset", hash),
                        out -> write(lacking, hash, launch.blobs(), out, sent),
                        in -> {});
            }
            return new Look(Tree.EMPTY, false, System.nanoTime() + TRUSTED_NANOS);
        }
    }

    private static void write(WorkspaceContents files, Hash hash, Blobs blobs, OutputStream out, AtomicLong sent)
            throws IOException {
        var tar = new Tar(new ProxyOutputStream(out) {
            @Override
            protected void afterWrite(int bytes) {
                sent.addAndGet(bytes);
            }
        });
        files.writeTo(new TarSink(tar, hash + ".part", blobs));
        tar.file(hash + ".whole", 0600, 0, nothing -> {});
        tar.finish();
    }

    private static ShellScript functions() {
        return NodeFolder.removeFunction().include(NodeDatasets.class, "datasets.sh");
    }

    private static String inDatasets(String site, String function, Hash hash) {
        return NodeFolder.enter(site)
                + functions()
                        .call("enter_datasets", Launch.DATASETS)
                        .call(function, hash)
                        .text();
    }
}
