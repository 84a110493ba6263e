package dev.sortie.spec.storage;

import dev.sortie.files.ObjectStore;
import dev.sortie.model.config.StorageConfig;
import java.util.Optional;

/** A type of storage that can also hold the file store, and what tasks and machines leave for the server. */
public interface ObjectStoreType extends StorageType {
    /** Asks nothing of the network yet. */
    ObjectStore objects(StorageConfig storage);

    /** The type that serves an address, if it is of this kind. */
    static Optional<ObjectStoreType> of(String address) {
        return Optional.ofNullable(StorageType.byScheme().get(address.replaceFirst("(?s)://.*", "")))
                .filter(ObjectStoreType.class::isInstance)
                .map(ObjectStoreType.class::cast);
    }

    static ObjectStore open(StorageConfig storage) {
        return of(storage.url()).orElseThrow().objects(storage);
    }
}
