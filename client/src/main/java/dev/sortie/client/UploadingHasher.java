package dev.sortie.client;

import dev.sortie.client.HttpTransport.Route;
import dev.sortie.client.TransferListener.Transfer;
import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.files.snapshot.FileHasher;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the files of an upload to come. A large new one goes straight to a server on this machine, which hashes it as it stores it, so
 * the file is read once. Over a network it is better to ask first whether the server has it.
 */
final class UploadingHasher implements FileHasher {
    private static final long LARGE_BYTES = 8 << 20;

    private final HttpTransport transport;
    private final RunId id;

    UploadingHasher(HttpTransport transport, RunId id) {
        this.transport = transport;
        this.id = id;
    }

    @Override
    public List<Hash> hash(List<Walker.Found> files, Predicate<Walker.Found> probablyNew) throws IOException {
        long bytes = files.stream().mapToLong(it -> it.stat().size()).sum();
        Predicate<Walker.Found> large = probablyNew.and(it -> it.stat().size() >= LARGE_BYTES);
        boolean direct = files.stream().anyMatch(large) && transport.endpoint().process() != null;
        try (Transfer transfer = transport.listener.begin(TransferListener.Kind.HASHING, bytes)) {
            return Threads.map(files, file -> {
                Hash stored = direct && large.test(file) ? upload(file, transfer) : null;
                if (stored != null) {
                    return stored;
                }
                try (InputStream in = Files.newInputStream(file.file())) {
                    return Disk.copy(in, transfer.counting(OutputStream.nullOutputStream()), Long.MAX_VALUE);
                }
            });
        }
    }

    /** Null if that did not work. The ordinary upload then does better, or says what is wrong. */
    private @Nullable Hash upload(Walker.Found file, Transfer transfer) throws IOException {
        long size = file.stat().size();
        try (InputStream in = Files.newInputStream(file.file())) {
            Hash hash = transport.send(
                    "POST",
                    new Route("runs", id, "file").with("size", size).once(),
                    out -> Disk.transfer(in, transfer.counting(out), size),
                    reply -> Json.MAPPER.readValue(reply.getInputStream(), Hash.class));
            return file.stat().isStillTrueOf(file.file()) ? hash : null;
        } catch (SortieException e) {
            return null;
        }
    }
}
