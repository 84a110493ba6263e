package dev.sortie.files;

import dev.sortie.model.Hash;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** Files by the hash of their content, as back ends use them. */
public interface Blobs {
    /** Up to this size, content is cheaper to store {@linkplain #addSoon with others} than to link. */
    int SMALL_BYTES = 16 << 10;

    /** Where the content lies, unchecked. To pass it on, use {@link #open}. */
    Path path(Hash hash);

    /**
     * The content, checked as it is read. Damage is mended or set aside, and ends the reading with a {@link
     * DamagedContentException} before the last bytes.
     */
    InputStream open(Hash hash) throws IOException;

    /** The same for a reader that takes so many bytes and no more, and so would not reach the end of a file that has grown. */
    default InputStream open(Hash hash, long size) throws IOException {
        if (path(hash).toFile().length() != size) {
            requireSound(hash);
        }
        return open(hash);
    }

    /** Reads all of the content and mends it if need be. Throws a {@link DamagedContentException} if there is no good copy. */
    void requireSound(Hash hash) throws IOException;

    /**
     * Stores a file's content and leaves the file in place.
     *
     * @param disposable whether nothing will write to the file again, so that it may be linked rather than copied
     */
    Hash add(Path file, boolean disposable) throws IOException;

    /** Takes all that a stream gives, which should be this many bytes. It is certain to be stored only after a {@link #flush}. */
    Hash addSoon(InputStream content, long size) throws IOException;

    /** Stores all that is waiting, whichever of the store's users added it. */
    void flush() throws IOException;

    /** Stores all that a stream gives, and leaves it open. */
    Hash add(InputStream content) throws IOException;
}
