package dev.sortie.pools.vm.rent;

import dev.sortie.model.config.StorageConfig;
import java.util.Optional;

/** An account that machines are rented from. Equal ones are the same account with the same credentials. */
public interface Provider {
    /** Asks nothing of the network yet. */
    Provisioner connect();

    /** What lets its machines save to an object store that the config has no credentials for. */
    default Optional<StorageConfig.Credentials> storageCredentials() {
        return Optional.empty();
    }
}
