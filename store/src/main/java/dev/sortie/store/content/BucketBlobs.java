package dev.sortie.store.content;

import dev.sortie.files.Bucket;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The content of a {@link BlobStore} in a bucket. Only the leader changes that, so each shard is listed once and then
 * known. A copy in the cache proves nothing, since another leader may have swept the bucket since.
 */
public final class BucketBlobs {
    public static final String FOLDER = "files/";
    private static final Duration CACHED_FOR = Duration.ofHours(1);

    private final Bucket bucket;
    private final Path scratch;
    /** An object that was found damaged stays in the bucket, and counts as absent until it is written over. */
    private final DamagedFiles damaged;

    private final AtomicLong listedBytes = new AtomicLong();
    private final List<Shard> shards = IntStream.range(0, 256)
            .mapToObj(it -> new Shard(HexFormat.of().toHexDigits((byte) it)))
            .toList();

    BucketBlobs(Bucket bucket, Path scratch, DamagedFiles damaged) {
        this.damaged = damaged;
        this.bucket = bucket;
        this.scratch = scratch;
    }

    Optional<String> problem() {
        return bucket.problem();
    }

    boolean has(Hash hash) {
        return !damaged.contains(hash) && shard(hash).has(hash);
    }

    void put(Hash hash, Path file) throws IOException {
        bucket.upload(key(hash), file);
        shard(hash).add(hash, Files.size(file));
        damaged.remove(hash);
    }

    long size() {
        shards.stream().filter(it -> it.sizes == null).forEach(Shard::sizes);
        return listedBytes.get();
    }

    List<Hash> list() {
        return shards.stream().flatMap(it -> it.hashes().stream()).toList();
    }

    /** Brings content to its place in the cache, if the bucket has a good copy. */
    void cache(Hash hash, Path file) {
        try {
            if (!touch(file) && !damaged.contains(hash)) {
                download(hash, file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    BlobStore.Swept removeAllBut(Set<Hash> keep, DeferredRemovals removals) {
        long files = 0;
        long bytes = 0;
        for (Shard shard : shards) {
            for (Hash hash : shard.hashes()) {
                removals.beforeEach();
                Long size = shard.removeUnless(keep, hash);
                files += size == null ? 0 : 1;
                bytes += size == null ? 0 : size;
            }
        }
        return new BlobStore.Swept(files, bytes);
    }

    /** Drops a copy that has not been asked for lately, or whose content is gone. */
    void evictIfStale(Hash hash, Path file) throws IOException {
        boolean stored = shard(hash).has(hash);
        synchronized (this) {
            if (!stored
                    || Files.readAttributes(file, BasicFileAttributes.class)
                            .lastAccessTime()
                            .toInstant()
                            .isBefore(Instant.now().minus(CACHED_FOR))) {
                Files.delete(file);
            }
        }
    }

    /** Sets the access time, since workspaces link to stored files and take a later modification time for damage. */
    private synchronized boolean touch(Path file) throws IOException {
        try {
            Files.setAttribute(file, "lastAccessTime", FileTime.from(Instant.now()));
            return true;
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    /** Puts a good copy in place of a file. False if the bucket has none. */
    boolean download(Hash hash, Path file) throws IOException {
        Path arrived = Disk.temporaryBeside(scratch.resolve("new"));
        try {
            if (!fetch(hash, arrived)) {
                return false;
            }
            Disk.setMode(arrived, 0400);
            Disk.sync(arrived);
            Disk.folder(Disk.parent(file));
            Files.move(arrived, file, StandardCopyOption.ATOMIC_MOVE);
            return true;
        } finally {
            Files.deleteIfExists(arrived);
        }
    }

    /** Whether the bucket has a good copy. This downloads it, and leaves the cache as it is. */
    boolean isSound(Hash hash) throws IOException {
        Path arrived = Disk.temporaryBeside(scratch.resolve("new"));
        try {
            return fetch(hash, arrived);
        } finally {
            Files.deleteIfExists(arrived);
        }
    }

    private boolean fetch(Hash hash, Path file) throws IOException {
        boolean listed = shard(hash).has(hash);
        if (!bucket.download(key(hash), file)) {
            if (listed) {
                shard(hash).forget(hash);
            }
            return false;
        }
        if (!Disk.hash(file).equals(hash)) {
            damaged.moveIn(hash, file);
            return false;
        }
        if (!listed) {
            shard(hash).add(hash, Files.size(file));
        }
        damaged.remove(hash);
        return true;
    }

    private Shard shard(Hash hash) {
        return shards.get(Integer.parseInt(hash.hex(), 0, 2, 16));
    }

    private static String key(Hash hash) {
        return FOLDER + hash.hex().substring(0, 2) + "/" + hash.hex();
    }

    /** The content whose hashes start alike. Its lock keeps a look from falling between a decision and a removal. */
    private final class Shard {
        private final String start;
        private volatile @Nullable Map<Hash, Long> sizes;

        Shard(String digits) {
            start = FOLDER + digits + "/";
        }

        synchronized boolean has(Hash hash) {
            return sizes().containsKey(hash);
        }

        synchronized List<Hash> hashes() {
            return List.copyOf(sizes().keySet());
        }

        synchronized void add(Hash hash, long size) {
            if (sizes().put(hash, size) == null) {
                listedBytes.addAndGet(size);
            }
        }

        synchronized void forget(Hash hash) {
            Long size = sizes().remove(hash);
            if (size != null) {
                listedBytes.addAndGet(-size);
            }
        }

        /** It is forgotten first, since a removal that fails may still have happened. */
        synchronized @Nullable Long removeUnless(Set<Hash> keep, Hash hash) {
            Long size = keep.contains(hash) ? null : sizes().remove(hash);
            if (size != null) {
                listedBytes.addAndGet(-size);
                bucket.delete(key(hash));
            }
            return size;
        }

        private synchronized Map<Hash, Long> sizes() {
            Map<Hash, Long> known = sizes;
            if (known != null) {
                return known;
            }
            var listed = new HashMap<Hash, Long>();
            bucket.list(start).forEach((key, size) -> {
                String name = key.substring(start.length());
                if (name.matches("[0-9a-f]{64}")) {
                    listed.put(new Hash(name), size);
                    listedBytes.addAndGet(size);
                }
            });
            sizes = listed;
            return listed;
        }
    }
}
