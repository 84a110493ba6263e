package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.DamagedContentException;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.Tar;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The folder of cached files on a node. Several threads use it at once. */
final class CacheFolder {
    /** As many names as fit a command's arguments anywhere. */
    private static final int PER_COMMAND = 1000;

    private static final int PER_TRIP = 100 * PER_COMMAND;

    /** Smaller outputs cost no more to send than to keep. */
    private static final long KEPT_FROM_BYTES = 1 << 20;

    private final NodeFolder site;
    /** Whoever is about to link to cached files holds it for reading, and nothing is removed meanwhile. */
    private final ReadWriteLock linking = new ReentrantReadWriteLock();

    private final Map<Hash, Object> arriving = new ConcurrentHashMap<>();
    /** Read from the node when first needed, and again after a transfer has failed. */
    private @Nullable NodeCache known;

    CacheFolder(NodeFolder site) {
        this.site = site;
    }

    /** Does work that finds files here, adds others and links to both. */
    <T> T using(DamagedContentException.Reading<T> work) throws IOException {
        linking.readLock().lock();
        try {
            return work.run();
        } catch (IOException | RuntimeException e) {
            // Some of the files may have arrived.
            synchronized (this) {
                known = null;
            }
            throw e;
        } finally {
            linking.readLock().unlock();
        }
    }

    /** Of some content, what the node has. Each file is looked at, since it may have been purged or written to. */
    Map<Hash, NodeCache.Held> find(Collection<Hash> hashes) throws IOException {
        List<NodeCache.Held> believed;
        synchronized (this) {
            believed = hashes.isEmpty()
                    ? List.of()
                    : hashes.stream()
                            .distinct()
                            .map(known()::get)
                            .filter(Objects::nonNull)
                            .toList();
        }
        var found = new HashMap<String, NodeFile>();
        for (int from = 0; from < believed.size(); from += PER_TRIP) {
            ShellScript script = NodeFile.functions();
            for (int next = from; next < Math.min(believed.size(), from + PER_TRIP); next += PER_COMMAND) {
                script.call(
                        "describe_paths",
                        believed.subList(next, Math.min(believed.size(), next + PER_COMMAND)).stream()
                                .map(NodeCache.Held::path)
                                .toList());
            }
            NodeFile.parse(site.run(script)).forEach(it -> found.put(it.name(), it));
        }
        var intact = new HashMap<Hash, NodeCache.Held>();
        synchronized (this) {
            for (NodeCache.Held file : believed) {
                if (Optional.ofNullable(found.get(file.path()))
                        .filter(file::isIntact)
                        .isPresent()) {
                    intact.put(file.hash(), file);
                } else {
                    known().discard(file);
                }
            }
        }
        return intact;
    }

    synchronized void add(Collection<NodeCache.Held> files) throws IOException {
        for (NodeCache.Held file : files) {
            known().add(file);
        }
    }

    /** Sends those of a tree's large files that the node lacks, each by itself. The caller sees to it that they are not evicted. */
    void ensureLarge(Tree files, Launch launch, Runnable requireWanted) throws IOException {
        Tree large =
                new Tree(files.entries().stream().filter(LargeFiles::isLarge).toList());
        Set<Hash> there = find(large.hashes()).keySet();
        List<Tree.Entry> lacking = large.entries().stream()
                .filter(it -> !there.contains(it.hash()))
                .toList();
        try (var progress = site.progress(launch, "sending files", new Tree(lacking).size(), requireWanted)) {
            for (Tree.Entry file : lacking) {
                Hash hash = requireNonNull(file.hash());
                // Another run may be sending the same.
                synchronized (arriving.computeIfAbsent(hash, it -> new Object())) {
                    if (find(List.of(hash)).isEmpty()) {
                        NodeCache.Held held = NodeCache.Held.toSend(file);
                        new LargeFiles(site, progress)
                                .send(file, launch.blobs(), held.path(), held.mode(), held.modifiedAt());
                        add(List.of(held));
                    }
                }
            }
        }
    }

    /** Keeps outputs for the tasks that will read them. A link that can't be made only means that the file is sent again. */
    void keep(Map<NodeFile, Tree.Entry> outputs) throws IOException {
        var links = new LinkedHashMap<NodeCache.Held, String>();
        outputs.forEach((file, entry) -> {
            if (file.isFile() && file.size() > 0 && file.modified() > 0 && (file.mode() & 0400) != 0) {
                links.put(NodeCache.Held.of(entry, file.mode(), file.modifiedAt()), file.name());
            }
        });
        if (links.keySet().stream().mapToLong(NodeCache.Held::size).sum() < KEPT_FROM_BYTES) {
            return;
        }
        Set<Hash> there = new HashSet<>(
                find(links.keySet().stream().map(NodeCache.Held::hash).toList()).keySet());
        links.keySet().removeIf(it -> !there.add(it.hash()));
        site.shells().stream(
                site.script("tar -xpf - 2>/dev/null; cat >/dev/null"),
                out -> {
                    var tar = new Tar(out);
                    for (var link : links.entrySet()) {
                        tar.setTime(link.getKey().path(), link.getKey().modifiedAt());
                        tar.hardLink(
                                link.getKey().path(),
                                link.getValue(),
                                link.getKey().mode());
                    }
                    tar.finish();
                },
                in -> {});
        add(links.keySet());
    }

    /** Removes what is over the limit and not in use, unless files are being linked to just now. */
    void shrink(long mostBytes, Supplier<Set<Hash>> inUse) throws IOException {
        if (!linking.writeLock().tryLock()) {
            return;
        }
        List<String> useless = List.of();
        try {
            synchronized (this) {
                if (known != null) {
                    known.shrinkTo(mostBytes, NodeCache.MAX_FILES, inUse);
                    useless = known.takeUseless();
                }
            }
            remove(useless);
        } finally {
            linking.writeLock().unlock();
        }
    }

    /** Removes the files that are not wanted. It waits for staging that is under way only if there are any. */
    void retain(Predicate<Hash> wanted) throws IOException {
        if (!unwanted(wanted).isEmpty()) {
            linking.writeLock().lock();
            try {
                remove(unwanted(wanted));
                synchronized (this) {
                    known = null;
                }
            } finally {
                linking.writeLock().unlock();
            }
        }
    }

    private List<String> unwanted(Predicate<Hash> wanted) throws IOException {
        var files = new NodeCache(listing());
        files.discardIf(it -> !wanted.test(it.hash()));
        return files.takeUseless();
    }

    private void remove(List<String> paths) throws IOException {
        if (!paths.isEmpty()) {
            site.shells().stream(
                    site.script("xargs -0 rm -f"),
                    out -> out.write(String.join("\0", paths).getBytes(UTF_8)),
                    in -> {});
        }
    }

    private synchronized NodeCache known() throws IOException {
        if (known == null) {
            known = new NodeCache(listing());
        }
        return known;
    }

    private String listing() throws IOException {
        return site.runIfThere("[[ ! -d cache ]] || find cache ! -type d");
    }
}
