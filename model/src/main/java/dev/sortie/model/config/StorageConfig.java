package dev.sortie.model.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A named place for files, with what it takes to get in.
 *
 * @param url without a trailing slash; the credentials serve all addresses below it
 * @param authorization the value of HTTP's header of that name
 */
public record StorageConfig(
        String url,
        @Nullable Aws aws,
        @Nullable Secret authorization,
        @Nullable Login login) {
    /** The storage whose credentials serve an address: the one with the longest start of it. */
    public static Optional<StorageConfig> serving(String address, Collection<StorageConfig> all) {
        return all.stream()
                .filter(it -> (address + "/").startsWith(it.url() + "/"))
                .max(Comparator.comparingInt(it -> it.url().length()));
    }
}
