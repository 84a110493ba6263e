package dev.sortie.pools.host;

import dev.sortie.files.Blobs;
import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.pool.Activities;
import dev.sortie.pool.Launch;
import dev.sortie.runner.WorkspaceException;
import dev.sortie.runner.remote.NodeFolder;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.Shells;
import dev.sortie.runner.shell.Tar;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.io.output.ProxyOutputStream;

/** The datasets on one node. Each version is sent once, appears only when whole, and is read-only. */
final class NodeDatasets {
    /** Pools of one machine may share a folder. */
    private static final Map<String, Object> LOCKS = new ConcurrentHashMap<>();

    private final Shells shells;
    private final Activities activities;
    private final ExecutorService sender = Executors.newSingleThreadExecutor(Threads.named("datasets"));
    /** By run too, so that each run looks afresh. */
    private final Map<List<Object>, CompletableFuture<?>> known = new ConcurrentHashMap<>();

    NodeDatasets(Shells shells, Activities activities) {
        this.shells = shells;
        this.activities = activities;
    }

    CompletableFuture<?> ensure(Launch launch) {
        RunId run = launch.id().run();
        String site = launch.attempt().site();
        known.values().removeIf(it -> it.isCompletedExceptionally() || (it.isDone() && known.size() > 1000));
        return CompletableFuture.allOf(launch.datasets().entrySet().stream()
                .map(dataset -> known.computeIfAbsent(
                        List.of(run, site, dataset.getKey()),
                        key -> CompletableFuture.runAsync(
                                () -> send(launch, dataset.getKey(), dataset.getValue()), sender)))
                .toArray(CompletableFuture<?>[]::new));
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
    }

    private void send(Launch launch, Hash hash, Supplier<Tree> files) {
        String site = launch.attempt().site();

        var sent = new AtomicLong();
        synchronized (lock(site, hash)) {
            try {
                if (!shells.run(inDatasets(site, "print_if_absent", hash)).isEmpty()) {
                    Tree tree = files.get();
                    tree.checkNoFileIsAFolder();
                    String total = Quantities.formatBytes(tree.size());
                    try (Activities.Shown shown = activities.show(
                            launch.id().run(),
                            () -> "sending a dataset: " + Quantities.formatBytes(sent.get()) + " of " + total)) {

                        shells.stream(
                                inDatasets(site, "receive_dataset", hash),
                                out -> write(tree, hash, launch.blobs(), out, sent),
                                in -> {});
                    }
                }
            } catch (Session.Failed e) {
                throw new UncheckedIOException(new WorkspaceException(e, "a dataset in " + site));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private static void write(Tree tree, Hash hash, Blobs blobs, OutputStream out, AtomicLong sent) throws IOException {
        var tar = new Tar(new ProxyOutputStream(out) {
            @Override
            protected void afterWrite(int bytes) {
                sent.addAndGet(bytes);
            }
        });
        for (Tree.Entry entry : tree.entries()) {
            tar.add(hash + ".part", entry, blobs);
        }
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
