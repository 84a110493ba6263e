package dev.sortie.server.launch;

import dev.sortie.files.Blobs;
import dev.sortie.files.NoRoomException;
import dev.sortie.files.Stat;
import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.store.Store;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Refuses a large file that would fill the store's disk, before any of it is written. A full disk would stop every run. */
public final class BoundedBlobs implements Blobs {
    private static final long LARGE_BYTES = 1 << 20;
    /** What is left free for other runs, at least. With less than half of this, nothing new starts. */
    private static final long RESERVE_BYTES = 64L << 20;

    private final Store store;
    private final Blobs blobs;
    private final AtomicLong added = new AtomicLong();
    private volatile @Nullable NoRoomException refused;

    public BoundedBlobs(Store store, Blobs blobs) {
        this.store = store;
        this.blobs = blobs;
    }

    @Override
    public Path path(Hash hash) {
        return blobs.path(hash);
    }

    @Override
    public InputStream open(Hash hash) throws IOException {
        return blobs.open(hash);
    }

    @Override
    public void requireSound(Hash hash) throws IOException {
        blobs.requireSound(hash);
    }

    @Override
    public Hash add(Path file, boolean disposable) throws IOException {
        Stat stat = Stat.of(file).orElseThrow(() -> new NoSuchFileException(file.toString()));
        boolean linked = disposable
                && !store.files().uploads()
                && Stat.of(store.blobs().root()).orElseThrow().device() == stat.device();
        if (!linked) {
            requireRoom(stat.size());
        }
        return blobs.add(file, disposable);
    }

    @Override
    public Hash addSoon(InputStream content, long size) throws IOException {
        requireRoom(size);
        return blobs.addSoon(content, size);
    }

    @Override
    public Hash add(InputStream content) throws IOException {
        return blobs.add(content);
    }

    @Override
    public void flush() throws IOException {
        blobs.flush();
    }

    /** Why a file waits for room, if one does. */
    public Optional<String> waiting() {
        return Optional.ofNullable(refused)
                .filter(it -> !it.never() && !it.fitsNow())
                .map(NoRoomException::getReason);
    }

    /** How many bytes the store's disk can still take. */
    static long room(Store store) {
        File disk = store.blobs().root().toFile();
        return disk.getTotalSpace() == 0 ? Long.MAX_VALUE : Math.max(0, disk.getUsableSpace() - RESERVE_BYTES);
    }

    private void requireRoom(long size) throws NoRoomException {
        if (size < LARGE_BYTES) {
            return;
        }
        File disk = store.blobs().root().toFile();
        BooleanSupplier fits = () -> size <= room(store);
        if (!fits.getAsBoolean()) {
            // The next try stores the same files again.
            boolean never = added.getAndSet(0) + size + RESERVE_BYTES > disk.getTotalSpace();
            var refusal = new NoRoomException(
                    disk.toString(),
                    "a file of " + Quantities.formatBytes(size)
                            + " does not fit on the disk of the file store, which has "
                            + Quantities.formatBytes(disk.getUsableSpace()) + " of "
                            + Quantities.formatBytes(disk.getTotalSpace())
                            + " free and keeps " + Quantities.formatBytes(RESERVE_BYTES) + " in reserve",
                    never,
                    fits);
            refused = refusal;
            throw refusal;
        }
        added.addAndGet(size);
    }
}
