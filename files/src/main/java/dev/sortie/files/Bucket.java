package dev.sortie.files;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * Objects below a prefix that one store has to itself. An object appears whole or not at all, and is listed as soon as
 * it is put. Whatever can't be asked throws an {@code Outage}. Its {@code toString} names it for users.
 */
public interface Bucket extends AutoCloseable {
    boolean isEmpty();

    /** Why it is away, if so. This costs a request only after one has failed. */
    Optional<String> trouble();

    /** The sizes of the objects whose keys start with a text, by key. */
    Map<String, Long> list(String start);

    /** Writes an object to a new file. False if there is no such object. */
    boolean download(String key, Path file) throws IOException;

    void upload(String key, Path file) throws IOException;

    /** Succeeds if there is no such object. */
    void delete(String key);

    @Override
    void close();
}
