package dev.sortie.store.content;

import dev.sortie.files.Stat;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Removes the content of a {@link BlobStore} that is neither needed nor held by a {@link Lease}. */
final class Sweeper {
    private final Path root;
    private final @Nullable BucketBlobs bucket;
    private final DeferredRemovals removals;
    private final DamagedFiles damaged;
    private final SmallFileWriter small;
    private final LongConsumer grown;
    private final Map<Lease, Set<Hash>> held = new HashMap<>();
    private final Object sweeping = new Object();
    /** During a sweep, all that it must keep. */
    private @Nullable Set<Hash> spared;

    Sweeper(
            Path root,
            @Nullable BucketBlobs bucket,
            DeferredRemovals removals,
            DamagedFiles damaged,
            SmallFileWriter small,
            LongConsumer grown) {
        this.root = root;
        this.bucket = bucket;
        this.removals = removals;
        this.damaged = damaged;
        this.small = small;
        this.grown = grown;
    }

    /** Every sweep spares what is in this set, until the lease is released. */
    synchronized void register(Lease lease, Set<Hash> content) {
        held.put(lease, content);
    }

    /** Spares what a lease has just come to hold from a sweep that is under way. */
    synchronized void spare(Hash hash) {
        if (spared != null) {
            spared.add(hash);
        }
    }

    synchronized void release(Lease lease) {
        held.remove(lease);
    }

    BlobStore.Swept sweep(BlobStore.Roots roots) throws IOException {
        synchronized (sweeping) {
            Set<Hash> keep = ConcurrentHashMap.newKeySet();
            synchronized (this) {
                held.values().forEach(keep::addAll);
                spared = keep;
            }
            try {
                roots.mark(keep::add);
                if (!removals.allowed()) {
                    throw SortieException.conflict(
                            "a backup is being taken, and needs the stored files; run 'sortie gc' again once it has ended");
                }
                BlobStore.Swept swept = bucket == null ? removeAllBut(keep) : removeAllBut(keep, bucket);
                for (Hash hash : damaged.all()) {
                    if (!keep.contains(hash) || (bucket == null && small.isWhole(hash))) {
                        damaged.remove(hash);
                    }
                }
                return swept;
            } finally {
                synchronized (this) {
                    spared = null;
                }
            }
        }
    }

    private BlobStore.Swept removeAllBut(Set<Hash> keep) throws IOException {
        long files = 0;
        long bytes = 0;
        for (String shard : BlobStore.shards(root)) {
            for (Path file : BlobStore.files(root, shard)) {
                removals.beforeEach();
                synchronized (this) {
                    if (!keep.contains(new Hash(file.getFileName().toString()))) {
                        // A check may have set it aside just now.
                        bytes += Stat.of(file).map(Stat::size).orElse(0L);
                        files += Files.deleteIfExists(file) ? 1 : 0;
                    }
                }
            }
        }
        grown.accept(-bytes);
        return new BlobStore.Swept(files, bytes);
    }

    private BlobStore.Swept removeAllBut(Set<Hash> keep, BucketBlobs from) throws IOException {
        BlobStore.Swept swept = from.removeAllBut(keep, removals);
        for (String shard : BlobStore.shards(root)) {
            for (Path file : BlobStore.files(root, shard)) {
                from.evictIfStale(new Hash(file.getFileName().toString()), file);
            }
        }
        return swept;
    }
}
