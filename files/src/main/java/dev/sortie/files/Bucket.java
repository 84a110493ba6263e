package dev.sortie.files;

import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The file store's objects. Whatever can't be asked of them is an {@link Outage}, which no task pays for. */
public final class Bucket implements AutoCloseable {
    private interface Request<T> {
        T send() throws IOException;
    }

    private final String url;
    private final ObjectStore objects;
    private volatile boolean failed;

    private Bucket(String url, ObjectStore objects) {
        this.url = url;
        this.objects = objects;
    }

    /** Asks once, when a refusal is most likely a mistake in the config. */
    public static Bucket open(String url, ObjectStore objects) {
        var bucket = new Bucket(url, objects);
        try {
            bucket.isEmpty();
            return bucket;
        } catch (Outage e) {
            bucket.close();
            throw e.getCause() instanceof ObjectStore.Refusal refusal
                    ? SortieException.badInput("the file store " + url + " can't be used (" + refusal.getMessage()
                            + "); correct 'store.url', or the keys beside it in the config")
                    : e;
        }
    }

    /** An object that only stands for the folder does not count. */
    public boolean isEmpty() {
        return ask(() -> objects.list("", 2)).stream().allMatch(it -> it.key().isEmpty());
    }

    /** Why it is away, if so. This costs a request only after one has failed. */
    public Optional<String> problem() {
        try {
            if (failed) {
                isEmpty();
                failed = false;
            }
            return Optional.empty();
        } catch (Outage e) {
            return Optional.of(e.getMessage());
        }
    }

    /** The sizes of the objects whose keys start with a text, by key. */
    public Map<String, Long> list(String start) {
        return ask(() -> objects.list(start)).stream()
                .collect(Collectors.toMap(ObjectStore.Listed::key, ObjectStore.Listed::size));
    }

    /** Writes an object to a new file. False if there is no such object. */
    public boolean download(String key, Path file) throws IOException {
        Optional<InputStream> found = ask(() -> objects.read(key));
        if (found.isEmpty()) {
            return false;
        }
        try (InputStream in = found.get();
                OutputStream out = Files.newOutputStream(file)) {
            in.transferTo(out);
            return true;
        } catch (IOException e) {
            throw unavailableUnlessLocal(e);
        }
    }

    public void upload(String key, Path file) throws IOException {
        try {
            objects.upload(key, file);
        } catch (IOException e) {
            throw unavailableUnlessLocal(e);
        }
    }

    /** Succeeds if there is no such object. */
    public void delete(String key) {
        try {
            objects.delete(key);
        } catch (IOException e) {
            throw unavailable(e);
        }
    }

    private <T> T ask(Request<T> request) {
        try {
            return request.send();
        } catch (IOException e) {
            throw unavailable(e);
        }
    }

    private Outage unavailableUnlessLocal(IOException failure) throws IOException {
        if (failure instanceof FileSystemException || Disk.isFull(failure)) {
            throw failure;
        }
        return unavailable(failure);
    }

    private Outage unavailable(IOException cause) {
        failed = true;
        return new Outage("the file store " + url + " is unavailable (" + cause.getMessage() + ")", cause);
    }

    @Override
    public String toString() {
        return url;
    }

    @Override
    public void close() {
        objects.close();
    }
}
