package dev.sortie.model.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A named place for files, with what it takes to get in.
 *
 * @param url without a trailing slash; the credentials serve all addresses below it
 * @param credentials as the storage's type has read them; null if the config has none for the address
 */
public record StorageConfig(String url, @Nullable Credentials credentials) {
    /** What one type of storage needs to get in. */
    public interface Credentials {}

    /** The storage whose credentials serve an address: the one with the longest start of it. */
    public static Optional<StorageConfig> serving(String address, Collection<StorageConfig> all) {
        return all.stream()
                .filter(it -> (address + "/").startsWith(it.url() + "/"))
                .max(Comparator.comparingInt(it -> it.url().length()));
    }
}
