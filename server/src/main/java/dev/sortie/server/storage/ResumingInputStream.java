package dev.sortie.server.storage;

import dev.sortie.model.Backoff;
import dev.sortie.spec.storage.Storage;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** A remote file as one stream. Where the connection breaks, it goes on from the same byte after a pause. */
final class ResumingInputStream extends InputStream {
    private static final int TRIES = 5;
    private static final Backoff BACKOFF = new Backoff(250, 16_000);

    interface Attempt<T> {
        T run() throws IOException;
    }

    private final Storage storage;
    private final Storage.Item item;
    private final TransferMeter progress;
    private final int tries;
    private @Nullable InputStream in;
    private long offset;

    ResumingInputStream(Storage storage, Storage.Item item, TransferMeter progress) {
        this(storage, item, progress, 0, TRIES);
    }

    /** {@code tries} counts those in a row that bring no byte. */
    ResumingInputStream(Storage storage, Storage.Item item, TransferMeter progress, long offset, int tries) {
        this.offset = offset;
        this.tries = tries;
        this.storage = storage;
        this.item = item;
        this.progress = progress;
    }

    static <T> T withRetries(Attempt<T> attempt) throws IOException {
        return withRetries(TRIES, attempt);
    }

    private static <T> T withRetries(int most, Attempt<T> attempt) throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedException();
                }
                try {
                    return attempt.run();
                } catch (IOException e) {
                    if (tries == most) {
                        throw e;
                    }
                }
                Thread.sleep(BACKOFF.millisAfter(tries));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IOException("nobody waits for it any more", e);
            }
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] buffer, int from, int length) throws IOException {
        return offset == item.size()
                ? -1
                : withRetries(tries, () -> {
                    try {
                        in = in != null ? in : storage.open(item, offset);
                        int read = in.read(buffer, from, length);
                        if (read < 0 && offset < item.size()) {
                            throw new EOFException(
                                    "the connection ended after " + offset + " of " + item.size() + " bytes");
                        }
                        offset += Math.max(0, read);
                        progress.add(Math.max(0, read));
                        return read;
                    } catch (IOException e) {
                        close();
                        throw e;
                    }
                });
    }

    @Override
    public void close() throws IOException {
        try (InputStream open = in) {
            in = null;
        }
    }
}
