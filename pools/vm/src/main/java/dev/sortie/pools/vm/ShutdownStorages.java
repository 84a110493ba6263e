package dev.sortie.pools.vm;

import dev.sortie.files.ObjectStore;
import dev.sortie.model.Address;
import dev.sortie.model.Spelling;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.pools.vm.rent.Provider;
import dev.sortie.spec.config.ServerContext;
import dev.sortie.spec.storage.ObjectStoreType;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Finds the storage behind a {@code save_to}, with the credentials of its named storage, or else the pool's. */
final class ShutdownStorages implements AutoCloseable {
    private final Map<StorageConfig, ObjectStore> open = new ConcurrentHashMap<>();
    private final ServerContext server;
    private final Supplier<Provider> provider;

    ShutdownStorages(ServerContext server, Supplier<Provider> provider) {
        this.server = server;
        this.provider = provider;
    }

    ObjectStore at(String address) throws IOException {
        return open.computeIfAbsent(resolve(address), ObjectStoreType::open);
    }

    StorageConfig resolve(String address) throws IOException {
        Address parts = Address.parse(address);
        Map<String, StorageConfig> named = server.config().storages();
        if (!parts.scheme().equals("storage")) {
            return new StorageConfig(
                    address,
                    StorageConfig.serving(address, named.values())
                            .map(StorageConfig::credentials)
                            .or(provider.get()::storageCredentials)
                            .orElseThrow(
                                    () -> new IOException("no storage in the config has credentials for " + address)));
        }
        StorageConfig storage = named.get(parts.host());
        if (storage == null || ObjectStoreType.of(storage.url()).isEmpty()) {
            throw new IOException("there is no S3 storage '" + parts.host() + "' in the config"
                    + (storage == null ? Spelling.hint(parts.host(), named.keySet()) : ""));
        }
        return new StorageConfig(
                parts.path().isEmpty() ? storage.url() : storage.url() + "/" + parts.path(), storage.credentials());
    }

    @Override
    public void close() {
        open.values().forEach(ObjectStore::close);
    }
}
