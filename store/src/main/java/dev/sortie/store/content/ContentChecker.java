package dev.sortie.store.content;

import dev.sortie.files.CheckedStream;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a {@link BlobStore}'s content against its hash. What is damaged is replaced from a good copy, or else set aside. */
final class ContentChecker {
    private static final Logger LOG = LoggerFactory.getLogger(ContentChecker.class);
    /** Up to this size, content is checked before any of it is given out, so its reader never notices a repair. */
    private static final int CHECKED_FIRST_BYTES = 64 << 10;

    private static final Hash EMPTY = Hash.of(new byte[0]);

    private final Path root;
    private final @Nullable BucketBlobs bucket;
    private final SmallFileWriter small;
    private final DamagedFiles damaged;
    private final LongConsumer grown;
    /** Of two readers that find the same damage, the second must not set the first one's repair aside. */
    private final List<Object> locks = Stream.generate(Object::new).limit(64).toList();

    ContentChecker(
            Path root, @Nullable BucketBlobs bucket, SmallFileWriter small, DamagedFiles damaged, LongConsumer grown) {
        this.root = root;
        this.bucket = bucket;
        this.small = small;
        this.damaged = damaged;
        this.grown = grown;
    }

    InputStream open(Hash hash) throws IOException {
        // An entry of no length can't be cut short, so a tar stream would have no way to show its damage.
        if (hash.equals(EMPTY)) {
            return InputStream.nullInputStream();
        }
        try {
            return openAsItIs(hash);
        } catch (NoSuchFileException missingOrDamaged) {
            require(hash);
            return openAsItIs(hash);
        }
    }

    private InputStream openAsItIs(Hash hash) throws IOException {
        Path file = BlobStore.place(root, hash);
        if (Files.size(file) > CHECKED_FIRST_BYTES) {
            return new CheckedStream(hash, Files.newInputStream(file), () -> {
                require(hash);
                return DamagedContentException.misread(hash);
            });
        }
        byte[] content = Files.readAllBytes(file);
        if (!Hash.of(content).equals(hash)) {
            throw DamagedContentException.misread(hash);
        }
        return new ByteArrayInputStream(content);
    }

    /** Moves a good copy to its place, over any that is there. */
    void install(Hash hash, Path file) throws IOException {
        Path target = BlobStore.place(root, hash);
        Disk.folder(Disk.parent(target));
        synchronized (lock(hash)) {
            long more = Files.size(file) - target.toFile().length();
            Files.move(file, target, StandardCopyOption.ATOMIC_MOVE);
            grown.accept(more);
        }
    }

    /** Throws unless the folder now has a good copy. */
    void require(Hash hash) throws IOException {
        if (checkFolder(hash) == Condition.LOST) {
            throw damaged.contains(hash)
                    ? DamagedContentException.damaged(hash)
                    : DamagedContentException.missing(hash);
        }
    }

    /** Checks the copy in the folder. The bucket is asked only if that is not good. */
    Condition checkFolder(Hash hash) throws IOException {
        if (isSound(hash)) {
            return Condition.SOUND;
        }
        synchronized (lock(hash)) {
            if (isSound(hash)) {
                return Condition.SOUND;
            }
            Path file = BlobStore.place(root, hash);
            boolean mended = bucket == null
                    ? restoreFromBundle(hash, file)
                    : !damaged.contains(hash) && bucket.download(hash, file);
            return mended ? mended(hash) : lost(hash, file);
        }
    }

    /** Checks the bucket's copy too, and mends either from the other. */
    Condition checkEverywhere(Hash hash) throws IOException {
        if (bucket == null) {
            return checkFolder(hash);
        }
        Path file = BlobStore.place(root, hash);
        if (bucket.isSound(hash)) {
            return Files.exists(file) ? checkFolder(hash) : Condition.SOUND;
        }
        synchronized (lock(hash)) {
            if (!isSound(hash)) {
                return lost(hash, file);
            }
            bucket.put(hash, file);
            return mended(hash);
        }
    }

    private boolean isSound(Hash hash) throws IOException {
        try {
            return small.isWhole(hash) && Disk.hash(BlobStore.place(root, hash)).equals(hash);
        } catch (NoSuchFileException swept) {
            return false;
        }
    }

    private boolean restoreFromBundle(Hash hash, Path file) throws IOException {
        Optional<byte[]> content = BundleWriter.find(root.resolve(BundleWriter.FOLDER), hash);
        if (content.isPresent()) {
            Disk.folder(Disk.parent(file));
            Disk.publish(file, 0400, out -> out.write(content.get()));
        }
        return content.isPresent();
    }

    private Condition mended(Hash hash) throws IOException {
        LOG.warn("The stored file {} was damaged or missing, and is mended from a good copy", hash);
        damaged.remove(hash);
        return Condition.MENDED;
    }

    private Condition lost(Hash hash, Path file) throws IOException {
        if (small.isWhole(hash)) {
            // It may have been stored anew since the last look.
            if (isSound(hash)) {
                return Condition.SOUND;
            }
            long size = Files.size(file);
            damaged.moveIn(hash, file);
            grown.accept(-size);
            LOG.warn("The stored file {} is damaged, and is set aside; 'sortie fsck' names what needs it", hash);
        }
        return Condition.LOST;
    }

    private Object lock(Hash hash) {
        return locks.get(Math.floorMod(hash.hashCode(), locks.size()));
    }
}
