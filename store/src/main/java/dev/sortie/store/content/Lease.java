package dev.sortie.store.content;

import dev.sortie.files.Blobs;
import dev.sortie.files.Disk;
import dev.sortie.files.Stat;
import dev.sortie.model.Hash;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Adds and finds the content of a {@link BlobStore}, and protects it from sweeps until closed. */
public final class Lease implements Blobs, AutoCloseable {
    /** Up to this size, reading a stored copy to check it costs less than a flush. */
    private static final long CHEAP_TO_READ_BYTES = 1 << 20;

    private enum Seen {
        NOT_YET,
        STORED
    }

    private final BlobStore store;
    private final @Nullable BucketBlobs bucket;
    private final SmallFileWriter small;
    private final ContentChecker checker;
    private final DamagedFiles damaged;
    private final Sweeper sweeper;
    private final Map<Hash, Seen> held = new ConcurrentHashMap<>();
    private final Queue<Hash> unflushed = new ConcurrentLinkedQueue<>();

    Lease(
            BlobStore store,
            @Nullable BucketBlobs bucket,
            SmallFileWriter small,
            ContentChecker checker,
            DamagedFiles damaged,
            Sweeper sweeper) {
        this.store = store;
        this.bucket = bucket;
        this.small = small;
        this.checker = checker;
        this.damaged = damaged;
        this.sweeper = sweeper;
        sweeper.register(this, held.keySet());
    }

    /** Whether the store has this content. If so, it stays. */
    public boolean has(Hash hash) {
        // A sweep takes this lock for each removal, so none falls between the two steps.
        synchronized (sweeper) {
            if (held.putIfAbsent(hash, Seen.NOT_YET) == Seen.STORED && !damaged.contains(hash)) {
                return true;
            }
            sweeper.spare(hash);
        }
        boolean stored = bucket == null ? small.isWhole(hash) : bucket.has(hash);
        if (stored) {
            held.put(hash, Seen.STORED);
        }
        return stored;
    }

    /**
     * As {@link #has}, for content that was good at some moment. The copy is checked if it is small or has been written to since.
     * Any other damage shows only when the content is read.
     */
    public boolean hasIntact(Hash hash, Instant goodAt) {
        try {
            boolean trusted = Stat.of(store.place(hash))
                    .filter(it -> it.size() > CHEAP_TO_READ_BYTES
                            && !Instant.EPOCH.plusNanos(it.modified()).isAfter(goodAt))
                    .isPresent();
            return trusted ? has(hash) : hasSound(hash);
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** For a caller with a good copy at hand, which must not be dropped in favour of a damaged one. Nothing is downloaded for it. */
    private boolean hasSound(Hash hash) throws IOException {
        return has(hash)
                && ((bucket != null && !Files.exists(store.place(hash)))
                        || checker.checkFolder(hash) != Condition.LOST);
    }

    @Override
    public InputStream open(Hash hash) throws IOException {
        return store.open(hash);
    }

    @Override
    public void requireSound(Hash hash) throws IOException {
        store.requireSound(hash);
    }

    @Override
    public Path path(Hash hash) {
        return store.path(hash);
    }

    @Override
    public Hash add(Path file, boolean disposable) throws IOException {
        Path link = store.incoming();
        if (disposable && bucket == null && link(link, file)) {
            try {
                return keep(new BlobStore.Received(Disk.hash(link), link));
            } finally {
                Files.deleteIfExists(link);
            }
        }
        try (InputStream in = Files.newInputStream(file)) {
            return add(in);
        }
    }

    /** False on another file system, or one without hard links. */
    private static boolean link(Path link, Path file) throws IOException {
        try {
            Files.createLink(link, file.toRealPath());
            return true;
        } catch (FileSystemException e) {
            return false;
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

    /** Starts content that its caller writes. Any lease of this store may keep it. */
    public IncomingFile begin() throws IOException {
        return new IncomingFile(store.incoming());
    }

    /** Takes up to {@code length} bytes in. Pass the result to {@link #keep}, or delete its file. */
    public BlobStore.Received receive(InputStream in, long length) throws IOException {
        IncomingFile file = begin();
        try {
            Disk.transfer(in, file, length);
            return file.finish();
        } catch (IOException | RuntimeException e) {
            file.discard();
            throw e;
        }
    }

    /**
     * Flushes received content and gives it its name. A large file takes the place of a stored copy, which then need not be read
     * to see whether it is damaged. Several threads may do this at once, and share flushes.
     */
    public Hash keep(BlobStore.Received received) throws IOException {
        Hash hash = received.hash();
        try {
            boolean large = Files.size(received.file()) > CHEAP_TO_READ_BYTES;
            boolean stored = large ? has(hash) : hasSound(hash);
            if (large || !stored) {
                Disk.sync(received.file());
                if (bucket != null && !stored) {
                    bucket.put(hash, received.file());
                }
                checker.install(hash, received.file());
            }
            return hash;
        } finally {
            Files.deleteIfExists(received.file());
        }
    }

    @Override
    public void close() {
        sweeper.release(this);
    }
}
