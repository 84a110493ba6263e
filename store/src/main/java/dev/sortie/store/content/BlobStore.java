package dev.sortie.store.content;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Blobs;
import dev.sortie.files.Bucket;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.files.Stat;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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

    /** Content that has arrived and been hashed, but is not yet on the disk for certain. */
    public record Received(Hash hash, Path file) {}

    /** Names the content that is still needed. */
    public interface Roots {
        void mark(Consumer<Hash> needed) throws IOException;
    }

    private final Path root;
    private final @Nullable BucketBlobs bucket;

    private final BundleWriter recent;
    private final SmallFileWriter small;
    private final DamagedFiles damaged;
    private final ContentChecker checker;
    private final TreeCache trees = new TreeCache();
    private final Sweeper sweeper;
    private final AtomicLong size = new AtomicLong(-1);

    /** A store in a folder that no other process uses. */
    public BlobStore(Path root) throws IOException {
        this(root, null, DeferredRemovals.ALWAYS);
    }

    public BlobStore(Path root, @Nullable Bucket bucket, DeferredRemovals removals) throws IOException {

        this.root = root;
        prepare(root);
        damaged = new DamagedFiles(root.resolve("damaged"));
        this.bucket = bucket == null ? null : new BucketBlobs(bucket, root.resolve("incoming"), damaged);
        Disk.delete(root.resolve("incoming"));
        Files.createDirectory(root.resolve("incoming"));
        recent = new BundleWriter(root.resolve(BundleWriter.FOLDER), this::place);
        small = new SmallFileWriter(recent, this::place, this::grow);
        checker = new ContentChecker(root, this.bucket, small, damaged, this::grow);
        sweeper = new Sweeper(root, this.bucket, removals, damaged, small, this::grow);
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

    /** A new name for content on its way in. What is left under such names is removed at the next start. */
    Path incoming() {
        return Disk.temporaryBeside(root.resolve("incoming/new"));
    }

    Path place(Hash hash) {
        return place(root, hash);
    }

    public <T> T read(Hash hash, Class<T> type) throws IOException {
        // A parser would stop at the damage, or before the end, and so before the check.
        return Json.MAPPER.readValue(DamagedContentException.retryIfMended(() -> readAll(hash)), type);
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

    public Lease lease() {
        return new Lease(this, bucket, small, checker, damaged, sweeper);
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
        return sweeper.sweep(keep -> {
            recent.retireAll();
            roots.mark(keep);
        });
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
}
