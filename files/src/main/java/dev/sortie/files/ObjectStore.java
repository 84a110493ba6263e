package dev.sortie.files;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.SortieException;
import dev.sortie.model.config.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Objects by key, below a prefix. An object appears whole or not at all, and is listed as soon as it is put. Any {@link
 * IOException} but a {@link Refusal} is worth trying again.
 */
public interface ObjectStore extends AutoCloseable {
    /** An object as it is listed. Its {@code version} changes when its content does. */
    record Listed(String key, long size, Instant modified, String version) {}

    /** The store said no. */
    final class Refusal extends IOException {
        private static final long serialVersionUID = 1;

        public Refusal(SortieException reason) {
            super(reason.getMessage(), reason);
        }

        public SortieException reason() {
            return (SortieException) requireNonNull(getCause());
        }
    }

    /** The first {@code most} objects whose keys start with a text. */
    List<Listed> list(String start, int most) throws IOException;

    default List<Listed> list(String start) throws IOException {
        return list(start, Integer.MAX_VALUE);
    }

    /** Nothing only if the store says that there is no such object. Reading fails if the content is cut short. */
    Optional<InputStream> read(String key) throws IOException;

    void upload(String key, Path file) throws IOException;

    /** False if the object exists, which is then left as it is. */
    boolean create(String key, String content) throws IOException;

    /** Succeeds if there is no such object. */
    void delete(String key) throws IOException;

    /** Deletes all whose keys start with a text. */
    default void deleteAll(String start) throws IOException {
        for (Listed object : list(start)) {
            delete(object.key());
        }
    }

    /** An address that takes a PUT of this one object without credentials, for as long as the store allows. */
    Secret uploadAddress(String key) throws IOException;

    @Override
    void close();
}
