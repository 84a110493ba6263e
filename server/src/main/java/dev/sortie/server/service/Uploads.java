package dev.sortie.server.service;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.store.BlobStore;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Takes in the files of runs that are about to be submitted, and keeps them from {@code gc} until then. */
public final class Uploads {
    private static final Duration ABANDONED_AFTER = Duration.ofHours(12);
    private static final int FLUSHERS = 16;
    private static final int MOST_UNDER_WAY = 128;
    /** A file up to this size is also written by a flusher, so that many small ones keep every core busy. */
    private static final int SMALL_BYTES = 32 << 10;

    private record Pending(BlobStore.Lease lease, Instant usedAt) {}

    private final BlobStore blobs;
    private final Map<RunId, Pending> pending = new HashMap<>();
    private final ExecutorService flushers = Executors.newFixedThreadPool(FLUSHERS, Threads.named("upload"));

    public Uploads(BlobStore blobs) {
        this.blobs = blobs;
    }

    public List<Hash> missing(RunId run, List<Hash> hashes) {
        BlobStore.Lease lease = lease(run);
        return hashes.stream().filter(hash -> !lease.has(hash)).toList();
    }

    /** Reads files, each as a line {@code HASH SIZE} and then its bytes, and checks each against its hash. */
    public void receive(RunId run, InputStream body) throws IOException {
        BlobStore.Lease lease = lease(run);
        var in = new BufferedInputStream(body, 1 << 16);
        var underWay = new ArrayDeque<Future<Hash>>();
        for (String line = line(in); !line.isEmpty(); line = line(in)) {
            if (!line.matches("[0-9a-f]{64} \\d{1,18}")) {
                throw SortieException.badInput("each file of an upload must start with a line 'HASH SIZE'");
            }
            long size = Long.parseLong(line.substring(65));
            if (size <= SMALL_BYTES) {
                byte[] bytes = in.readNBytes((int) size);
                check(line, Hash.of(bytes));
                underWay.add(flushers.submit(() -> lease.keep(lease.receive(new ByteArrayInputStream(bytes), size))));
            } else {
                BlobStore.Received received = lease.receive(in, size);
                if (!line.startsWith(received.hash().hex())) {
                    Files.delete(received.file());
                }
                check(line, received.hash());
                underWay.add(flushers.submit(() -> lease.keep(received)));
            }
            if (underWay.size() > MOST_UNDER_WAY) {
                Threads.result(underWay.remove());
            }
        }
        for (Future<Hash> kept : underWay) {
            Threads.result(kept);
        }
    }

    public synchronized BlobStore.Lease lease(RunId run) {
        Instant now = Instant.now();
        List.copyOf(pending.entrySet()).stream()
                .filter(it -> it.getValue().usedAt().plus(ABANDONED_AFTER).isBefore(now))
                .forEach(it -> release(it.getKey()));
        Pending known = pending.get(run);
        var renewed = new Pending(known == null ? blobs.lease() : known.lease(), now);
        pending.put(run, renewed);
        return renewed.lease();
    }

    synchronized void release(RunId run) {
        Optional.ofNullable(pending.remove(run)).ifPresent(it -> it.lease().close());
    }

    private static void check(String line, Hash found) {
        if (!line.startsWith(found.hex())) {
            throw SortieException.badInput(
                    "a file changed while it was being sent, or was cut short; run the command again");
        }
    }

    private static String line(InputStream in) throws IOException {
        var line = new StringBuilder();
        for (int c = in.read(); c >= 0 && c != '\n' && line.length() < 100; c = in.read()) {
            line.append((char) c);
        }
        return line.toString();
    }
}
