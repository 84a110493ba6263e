package dev.sortie.spec.storage;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file or folder at a remote address. An {@link IOException} is worth trying again; a refusal, or a file that is not
 * there, is a {@link SortieException}.
 */
public interface Storage extends Closeable {

    /**
     * A remote file.
     *
     * @param path below the address; empty if the address is the file
     * @param size -1 if unknown
     * @param version text that changes when the content does, or null if the storage gives none
     */
    record Item(String path, long size, int mode, @Nullable String version) {}

    /** The file at the address, or all that are below it. */
    List<Item> list() throws IOException;

    /** A file's content from an offset on. Refuses if it has changed since it was listed. */
    InputStream open(Item item, long offset) throws IOException;

    /** Stores a file below the address. It appears only when whole, and doing it twice does no harm. */
    void put(String path, Path file, int mode) throws IOException;

    /** The address at which its redirects end, whatever is answered there. Nothing if its kind has no redirects. */
    default Optional<URI> destination() throws IOException {
        return Optional.empty();
    }
}
