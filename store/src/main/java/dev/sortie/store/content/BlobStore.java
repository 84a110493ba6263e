package dev.sortie.store.content;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Blobs;
import dev.sortie.files.Bucket;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.files.SparseFile;
import dev.sortie.files.Stat;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Read-only files named by the SHA-256 of their content. Content is added under a {@link Lease}, which keeps a sweep
 * away from it until the database refers to it. With a {@link Bucket}, that has all content and the folder is a cache.
 */
public final class BlobStore {
    public static final String FORMAT_FILE = "FORMAT";
    private static final String FORMAT = "sortie-store 1\n";

    /** What a sweep removed. */
    public record Swept(long files, long bytes) {}

    /** Names the content that is still needed. */
    public interface Roots {
        void mark(Consumer<Hash> needed) throws IOException;
    }

    private final Path root;
    private final @Nullable BucketBlobs bucket;
    private final DeferredRemovals removals;
    private final BundleWriter recent;
    private final SmallFileWriter small;
    private final DamagedFiles damaged;
    private final ContentChecker checker;
    private final TreeCache trees = new TreeCache();
    private final Set<Lease> leases = new HashSet<>();
    private final Object sweeping = new Object();
    private final AtomicLong size = new AtomicLong(-1);
    /** During a sweep, all that it must keep. */
    private @Nullable Set<Hash> spared;

    /** A store in a folder that no other process uses. */
    public BlobStore(Path root) throws IOException {
        this(root, null, DeferredRemovals.ALWAYS);
    }

    public BlobStore(Path root, @Nullable Bucket bucket, DeferredRemovals removals) throws IOException {
        this.removals = removals;
        this.root = root;
        prepare(root);
        damaged = new DamagedFiles(root.resolve("damaged"));
        this.bucket = bucket == null ? null : new BucketBlobs(bucket, root.resolve("incoming"), damaged);
        Disk.delete(root.resolve("incoming"));
        Files.createDirectory(root.resolve("incoming"));
        recent = new BundleWriter(root.resolve(BundleWriter.FOLDER), this::place);
        small = new SmallFileWriter(recent, this::place, this::grow);
        checker = new ContentChecker(root, this.bucket, small, damaged, this::grow);
    }

    /** Makes a store's folder, or refuses one that is something else. */
    public static void prepare(Path root) throws IOException {
        Path format = Disk.privateFolder(root).resolve(FORMAT_FILE);
        if (!Files.exists(format)) {
            if (Disk.list(root).stream()
                    .anyMatch(it -> !it.getFileName().toString().startsWith("."))) {
                throw SortieException.badInput(root + " holds other files; give the store an empty folder of its own");
            }
            Disk.publish(format, 0, FORMAT);
        } else if (!Files.readString(format).equals(FORMAT)) {
            throw SortieException.unavailable(root + " was written by a newer Sortie; upgrade Sortie");
        }
    }

    public Path root() {
        return root;
    }

    /** Where the content lies, unchecked. This may download it, so the loop must not ask. */
    public Path path(Hash hash) {
        Path file = place(hash);
        if (bucket != null) {
            bucket.cache(hash, file);
        }
        return file;
    }

    /** As {@link Blobs#open(Hash)}. */
    public InputStream open(Hash hash) throws IOException {
        cache(hash);
        return checker.open(hash);
    }

    /** As {@link Blobs#requireSound}. */
    public void requireSound(Hash hash) throws IOException {
        cache(hash);
        checker.require(hash);
    }

    /** Checks the files of a tree, for a reader that needs their {@link #path}s. Throws a {@link SortieException} if one is lost. */
    public void requireSound(Tree files) {
        for (Tree.Entry entry : files.entries()) {
            try {
                if (entry.hash() != null) {
                    requireSound(entry.hash());
                }
            } catch (DamagedContentException e) {
                throw e.about("'" + entry.path() + "'");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Reads every copy of some content, and mends those that are damaged or missing if one is good. */
    public Condition check(Hash hash) throws IOException {
        return checker.checkEverywhere(hash);
    }

    private void cache(Hash hash) throws IOException {
        try {
            path(hash);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
    }

    /** The content in one of the {@link #shards} of a store's folder. */
    public static List<Path> files(Path root, String shard) throws IOException {
        return Disk.list(root.resolve(shard)).stream()
                .filter(it -> it.getFileName().toString().matches(shard + "[0-9a-f]{62}"))
                .toList();
    }

    public static Path place(Path root, Hash hash) {
        return root.resolve(hash.hex().substring(0, 2)).resolve(hash.hex());
    }

    private Path place(Hash hash) {
        return place(root, hash);
    }

    public <T> T read(Hash hash, Class<T> type) throws IOException {
        // A parser would stop at the damage, or before the end, and so before the check.
        byte[] content;
        try {
            content = readAll(hash);
        } catch (DamagedContentException e) {
            if (!e.worthRetrying()) {
                throw e;
            }
            content = readAll(hash);
        }
        return Json.MAPPER.readValue(content, type);
    }

    private byte[] readAll(Hash hash) throws IOException {
        try (InputStream in = open(hash)) {
            return in.readAllBytes();
        }
    }

    /** This may answer from memory, so it does not show that the tree is still stored. */
    public Tree tree(Hash hash) throws IOException {
        Tree tree = trees.get(hash);
        if (tree == null) {
            tree = read(hash, Tree.class);
            trees.put(hash, tree);
        }
        return tree;
    }

    public synchronized Lease lease() {
        var lease = new Lease();
        leases.add(lease);
        return lease;
    }

    /** Why the bucket is away, if so. */
    public Optional<String> problem() {
        return bucket == null ? Optional.empty() : bucket.problem();
    }

    /** The bytes stored. The first call adds them up. */
    public long size() throws IOException {
        if (bucket != null) {
            return bucket.size();
        }
        if (size.get() < 0) {
            long total = 0;
            for (String shard : shards(root)) {
                for (Path file : files(root, shard)) {
                    total += Stat.of(file).map(Stat::size).orElse(0L);
                }
            }
            size.set(total);
        }
        return size.get();
    }

    /** All content, as of about now. */
    public List<Hash> list() throws IOException {
        if (bucket != null) {
            return bucket.list();
        }
        var all = new ArrayList<Hash>();
        for (String shard : shards(root)) {
            files(root, shard).forEach(it -> all.add(new Hash(it.getFileName().toString())));
        }
        return all;
    }

    /** Removes all content that is neither needed nor leased. */
    public Swept sweep(Roots roots) throws IOException {
        synchronized (sweeping) {
            Set<Hash> keep = ConcurrentHashMap.newKeySet();
            synchronized (this) {
                leases.forEach(lease -> keep.addAll(lease.held.keySet()));
                spared = keep;
            }
            try {
                recent.retireAll();
                roots.mark(keep::add);
                if (!removals.allowed()) {
                    throw SortieException.conflict(
                            "a backup is being taken, and needs the stored files; run 'sortie gc' again once it has ended");
                }
                Swept swept = bucket == null ? removeAllBut(keep) : sweep(bucket, keep);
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

    private Swept removeAllBut(Set<Hash> keep) throws IOException {
        long files = 0;
        long bytes = 0;
        for (String shard : shards(root)) {
            for (Path file : files(root, shard)) {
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
        grow(-bytes);
        return new Swept(files, bytes);
    }

    private Swept sweep(BucketBlobs from, Set<Hash> keep) throws IOException {
        Swept swept = from.removeAllBut(keep, removals);
        for (String shard : shards(root)) {
            for (Path file : files(root, shard)) {
                from.evictIfStale(new Hash(file.getFileName().toString()), file);
            }
        }
        return swept;
    }

    public static List<String> shards(Path root) throws IOException {
        return Disk.list(root).stream()
                .map(it -> it.getFileName().toString())
                .filter(it -> it.matches("[0-9a-f]{2}"))
                .toList();
    }

    private void grow(long bytes) {
        size.updateAndGet(known -> known < 0 ? known : Math.max(0, known + bytes));
    }

    /** Content that has arrived and been checked, but is not yet on the disk for certain. */
    public record Received(Hash hash, Path file) {}

    private enum Seen {
        NOT_YET,
        STORED
    }

    /** Adds and finds content, and protects it from sweeps until closed. */
    public final class Lease implements Blobs, AutoCloseable {
        private final Map<Hash, Seen> held = new ConcurrentHashMap<>();
        private final Queue<Hash> unflushed = new ConcurrentLinkedQueue<>();

        private Lease() {}

        /** Whether the store has this content. If so, it stays. */
        public boolean has(Hash hash) {
            synchronized (BlobStore.this) {
                if (held.putIfAbsent(hash, Seen.NOT_YET) == Seen.STORED && !damaged.contains(hash)) {
                    return true;
                }
                if (spared != null) {
                    spared.add(hash);
                }
            }
            boolean stored = bucket == null ? small.isWhole(hash) : bucket.has(hash);
            if (stored) {
                held.put(hash, Seen.STORED);
            }
            return stored;
        }

        /** For a caller with a good copy at hand, which must not be dropped in favour of a damaged one. Nothing is downloaded for it. */
        private boolean hasSound(Hash hash) throws IOException {
            return has(hash)
                    && ((bucket != null && !Files.exists(place(hash))) || checker.checkFolder(hash) != Condition.LOST);
        }

        @Override
        public InputStream open(Hash hash) throws IOException {
            return BlobStore.this.open(hash);
        }

        @Override
        public void requireSound(Hash hash) throws IOException {
            BlobStore.this.requireSound(hash);
        }

        @Override
        public Path path(Hash hash) {
            return BlobStore.this.path(hash);
        }

        @Override
        public Hash add(Path file, boolean disposable) throws IOException {
            Hash hash = Disk.hash(file);
            if (hasSound(hash)) {
                return hash;
            }
            if (disposable && bucket == null && link(file, hash)) {
                return hash;
            }
            try (InputStream in = Files.newInputStream(file)) {
                return add(in);
            }
        }

        @Override
        public Hash add(InputStream content) throws IOException {
            return keep(receive(content, Long.MAX_VALUE));
        }

        public Hash add(byte[] content) throws IOException {
            Hash hash = Hash.of(content);
            return hasSound(hash) ? hash : keep(receive(new ByteArrayInputStream(content), content.length));
        }

        @Override
        public Hash addSoon(InputStream content, long size) throws IOException {
            if (!isSmall(size)) {
                return add(content);
            }
            byte[] start = content.readNBytes((int) size + 1);
            if (start.length <= size) {
                return addSoon(start);
            }
            var whole = new PushbackInputStream(content, start.length);
            whole.unread(start);
            return add(whole);
        }

        /** Whether content of this size is best added through {@link #addSoon(byte[])}. */
        public boolean isSmall(long size) {
            return bucket == null && size <= SMALL_BYTES;
        }

        /** The content is stored once {@link #flush} has returned. */
        public Hash addSoon(byte[] content) throws IOException {
            if (!isSmall(content.length)) {
                return add(content);
            }
            Hash hash = Hash.of(content);
            // If it has arrived since the last look, adding it does no harm.
            if (held.get(hash) == Seen.NOT_YET || !hasSound(hash)) {
                small.add(hash, content);
                unflushed.add(hash);
            }
            return hash;
        }

        @Override
        public void flush() throws IOException {
            var added = new ArrayList<Hash>();
            for (Hash next = unflushed.poll(); next != null; next = unflushed.poll()) {
                added.add(next);
            }
            small.flush();
            added.forEach(hash -> held.put(hash, Seen.STORED));
        }

        /** Takes up to {@code length} bytes in. Pass the result to {@link #keep}, or delete its file. */
        public Received receive(InputStream in, long length) throws IOException {
            Path file = Disk.temporaryBeside(root.resolve("incoming/new"));
            try (OutputStream out = SparseFile.create(file)) {
                return new Received(Disk.copy(in, out, length), file);
            } catch (IOException | RuntimeException e) {
                Files.deleteIfExists(file);
                throw e;
            }
        }

        /** Flushes received content and gives it its name. Several threads may do this at once, and share flushes. */
        public Hash keep(Received received) throws IOException {
            try {
                if (!hasSound(received.hash())) {
                    Disk.setMode(received.file(), 0400);
                    Disk.sync(received.file());
                    if (bucket != null) {
                        bucket.put(received.hash(), received.file());
                    }
                    Path target = place(received.hash());
                    Disk.folder(Disk.parent(target));
                    Files.move(received.file(), target, StandardCopyOption.ATOMIC_MOVE);
                    grow(Files.size(target));
                }
                return received.hash();
            } finally {
                Disk.delete(received.file());
            }
        }

        private boolean link(Path file, Hash hash) throws IOException {
            Disk.sync(file);
            Disk.folder(Disk.parent(place(hash)));
            try {
                Files.createLink(place(hash), file);
            } catch (FileSystemException e) {
                // Another file system, or one without hard links; or another task stored the same content just now.
                return e instanceof FileAlreadyExistsException;
            }
            grow(Files.size(file));
            return true;
        }

        @Override
        public void close() {
            synchronized (BlobStore.this) {
                leases.remove(this);
            }
        }
    }
}
