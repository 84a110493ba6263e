package dev.sortie.model.api;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A file or link that a delivery has replaced. It is kept for as long as the run.
 *
 * @param path absolute, on the user's machine
 * @param hash a file's content
 * @param link a link's target
 */
public record ReplacedFile(
        String path,
        @Nullable Hash hash,
        long size,
        int mode,
        @Nullable String link,
        Instant modified) {
    public ReplacedFile {
        if (!requireNonNull(path).startsWith("/") || path.indexOf('\0') >= 0 || (hash == null) == (link == null)) {
            throw SortieException.badInput("a replaced file has an absolute path, and either a hash or a link");
        }
        requireNonNull(modified);
    }
}
