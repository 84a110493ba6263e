package dev.sortie.runner.remote;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Blobs;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.runner.shell.Tar;
import dev.sortie.runner.staging.TarSink;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The files that one tar stream lays out as hard links to a node's cache, into which it first puts those that are not there. */
final class CachedFiles {
    private final Map<Hash, NodeCache.Held> held;
    private final Map<Hash, NodeCache.Held> missing = new LinkedHashMap<>();

    /** Looks for content in the cache. */
    CachedFiles(CacheFolder cache, Collection<Hash> hashes) throws IOException {
        held = new HashMap<>(cache.find(hashes));
    }

    boolean has(Tree.Entry file) {
        return held.containsKey(file.hash());
    }

    /** Has a file sent, unless the cache has it. */
    void add(Tree.Entry file) {
        held.computeIfAbsent(
                requireNonNull(file.hash()), hash -> missing.computeIfAbsent(hash, it -> NodeCache.Held.toSend(file)));
    }

    /** Links share a mode, so the copies of such a file have to be put right. */
    boolean hasOtherMode(Tree.Entry file) {
        return has(file) && requireNonNull(held.get(file.hash())).mode() != file.mode();
    }

    Collection<NodeCache.Held> missing() {
        return missing.values();
    }

    long missingBytes() {
        return missing.values().stream().mapToLong(NodeCache.Held::size).sum();
    }

    Optional<Instant> newest() {
        return held.values().stream().map(NodeCache.Held::modifiedAt).max(Comparator.naturalOrder());
    }

    /** One that is cut short does not get the size in its name, and so is never used. */
    void writeMissing(Tar tar, Blobs blobs) throws IOException {
        for (NodeCache.Held file : missing.values()) {
            tar.setTime(file.path(), file.modifiedAt());
            tar.file(file.path(), file.mode(), file.size(), out -> {
                try (InputStream in = blobs.open(file.hash(), file.size())) {
                    in.transferTo(out);
                }
            });
        }
    }

    /** Writes cached files as links under {@code linkFolder}, and all else under {@code folder}. */
    TarSink sink(Tar tar, String folder, String linkFolder, Blobs blobs) {
        return new TarSink(tar, folder, blobs) {
            @Override
            public void entry(Tree.Entry entry) throws IOException {
                NodeCache.Held file = held.get(entry.hash());
                if (file == null) {
                    super.entry(entry);
                } else {
                    // Some tars give a link's time to its file.
                    tar.setTime(linkFolder + "/" + entry.path(), file.modifiedAt());
                    tar.hardLink(linkFolder + "/" + entry.path(), file.path(), file.mode());
                }
            }
        };
    }
}
