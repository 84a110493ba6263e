package dev.sortie.store.content;

import dev.sortie.files.Disk;
import dev.sortie.files.SparseFile;
import dev.sortie.model.Hash;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Content on its way into the store, which is hashed as it is written. One thread at a time may use it. */
public final class IncomingFile extends OutputStream {
    /** Flushing while more arrives leaves little for the end, where one long flush would also stall the disk's other writers. */
    private static final long FLUSH_EVERY_BYTES = 32 << 20;

    private final Path file;
    private final OutputStream out;
    private final MessageDigest digest = Hash.digest();
    private long length;
    private long flushedAt;
    private Future<?> flushing = CompletableFuture.completedFuture(true);

    IncomingFile(Path file) throws IOException {
        this.file = file;
        out = SparseFile.create(file);
    }

    public long length() {
        return length;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int count) throws IOException {
        out.write(bytes, from, count);
        digest.update(bytes, from, count);
        length += count;
        if (length - flushedAt >= FLUSH_EVERY_BYTES && flushing.isDone()) {
            Threads.result(flushing);
            flushedAt = length;
            flushing = Threads.inBackground(() -> {
                Disk.sync(file);
                return true;
            });
        }
    }

    /** Ends the content. Pass the result to {@link Lease#keep}, or delete its file. */
    public BlobStore.Received finish() throws IOException {
        out.close();
        // The system reports a failed write to only one flush.
        Threads.result(flushing);
        Disk.setMode(file, 0400);
        return new BlobStore.Received(Hash.finish(digest), file);
    }

    public void discard() throws IOException {
        try (out) {
            Files.deleteIfExists(file);
        }
    }
}
