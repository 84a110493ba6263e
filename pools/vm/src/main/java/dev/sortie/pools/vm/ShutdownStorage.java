package dev.sortie.pools.vm;

import dev.sortie.model.config.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** A storage in which a machine that has no credentials can leave things. */
public interface ShutdownStorage extends AutoCloseable {
    /** An address that takes a PUT of this one object, for as long as the storage allows. */
    Secret uploadAddress(String path) throws IOException;

    /** Nothing only if the storage says that there is no such object. */
    Optional<InputStream> read(String path) throws IOException;

    void clear(String folder) throws IOException;

    @Override
    void close();
}
