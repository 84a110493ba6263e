package dev.sortie.server.uploads;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Hash;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.IncomingFile;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The large files that users have begun to send. What has arrived outlasts a cut connection and the command that sent it, but
 * not the server.
 */
final class PartialUploads {
    /** A user's oldest goes first, so abandoned uploads can't fill the disk. */
    private static final int MOST_PER_USER = 8;

    private static final int BUFFER_BYTES = 64 << 10;

    private record Key(String user, Hash hash, long size) {}

    /** In the order of their last use. */
    private final Map<Key, Partial> partials = new LinkedHashMap<>(16, 0.75f, true);

    /** How many bytes have arrived of each file that a user has begun. */
    synchronized Map<String, Long> arrived(String user) {
        var arrived = new HashMap<String, Long>();
        partials.forEach((key, partial) -> {
            if (key.user().equals(user)) {
                arrived.put(key.hash().hex(), partial.arrived);
            }
        });
        return arrived;
    }

    /** Reads a file from an offset to its end and stores it. False if it is not the content that the hash names. */
    boolean receive(String user, Hash hash, long size, long offset, InputStream in, Lease lease) throws IOException {
        var key = new Key(user, hash, size);
        Partial partial = join(key, lease);
        try {
            byte[] buffer = new byte[BUFFER_BYTES];
            for (long at = offset; at < size; ) {
                int count = in.read(buffer, 0, (int) Math.min(buffer.length, size - at));
                if (count < 0) {
                    return false;
                }
                partial.write(at, buffer, count);
                at += count;
            }
            return partial.keep(hash, lease);
        } finally {
            leave(key, partial);
        }
    }

    private synchronized Partial join(Key key, Lease lease) throws IOException {
        Partial partial = partials.get(key);
        if (partial == null || partial.ended) {
            partial = new Partial(lease.begin());
            partials.put(key, partial);
        }
        partial.senders++;
        long own = partials.keySet().stream()
                .filter(it -> it.user().equals(key.user()))
                .count();
        for (Key old : idle((it, value) -> it.user().equals(key.user()))
                .limit(Math.max(0, own - MOST_PER_USER))
                .toList()) {
            drop(old);
        }
        return partial;
    }

    private synchronized void leave(Key key, Partial partial) {
        partial.senders--;
        partial.usedAt = Instant.now();
        if (partial.ended) {
            partials.remove(key, partial);
        }
    }

    synchronized void dropUnusedSince(Instant moment) {
        idle((key, partial) -> partial.usedAt.isBefore(moment)).toList().forEach(this::drop);
    }

    private Stream<Key> idle(BiPredicate<Key, Partial> test) {
        return partials.entrySet().stream()
                .filter(it -> it.getValue().senders == 0 && test.test(it.getKey(), it.getValue()))
                .map(Map.Entry::getKey);
    }

    private void drop(Key key) {
        try {
            requireNonNull(partials.remove(key)).discard();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * The server may still be reading a connection that its client has given up. So any number of requests may send the same file,
     * and each byte is taken from the first that brings it.
     */
    private static final class Partial {
        private final IncomingFile file;
        volatile long arrived;
        volatile boolean ended;
        private @Nullable Hash found;
        int senders;
        Instant usedAt = Instant.now();

        Partial(IncomingFile file) {
            this.file = file;
        }

        synchronized void write(long position, byte[] bytes, int count) throws IOException {
            if (position > arrived) {
                throw new IOException("the start of a file that is being uploaded is gone");
            }
            int known = (int) Math.min(count, arrived - position);
            if (known < count) {
                try {
                    file.write(bytes, known, count - known);
                } catch (IOException e) {
                    discard();
                    throw e;
                }
                arrived = file.length();
            }
        }

        synchronized boolean keep(Hash hash, Lease lease) throws IOException {
            if (ended) {
                return found != null && found.equals(hash) && lease.has(hash);
            }
            try {
                BlobStore.Received received = file.finish();
                found = received.hash();
                return found.equals(hash) && lease.keep(received).equals(hash);
            } finally {
                discard();
            }
        }

        synchronized void discard() throws IOException {
            ended = true;
            file.discard();
        }
    }
}
