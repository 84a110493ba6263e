package dev.sortie.pools.vm;

import dev.sortie.model.Address;
import dev.sortie.model.Spelling;
import dev.sortie.model.config.Aws;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Provider;
import dev.sortie.model.config.StorageConfig;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Finds the storage behind a {@code save_to}, with the credentials of its named storage, or else the pool's. */
final class ShutdownStorages implements AutoCloseable {
    private final Map<StorageConfig, ShutdownStorage> open = new ConcurrentHashMap<>();
    private final Supplier<Config> config;
    private final Supplier<Provider> provider;
    private final Function<StorageConfig, ShutdownStorage> opener;

    ShutdownStorages(
            Supplier<Config> config, Supplier<Provider> provider, Function<StorageConfig, ShutdownStorage> opener) {
        this.config = config;
        this.provider = provider;
        this.opener = opener;
    }

    ShutdownStorage at(String address) throws IOException {
        return open.computeIfAbsent(resolve(address), opener);
    }

    StorageConfig resolve(String address) throws IOException {
        Address parts = Address.parse(address);
        Map<String, StorageConfig> named = config.get().storages();
        if (parts.scheme().equals("s3")) {
            Aws account = StorageConfig.serving(address, named.values())
                    .map(StorageConfig::aws)
                    .orElseGet(() -> ((Provider.Ec2) provider.get()).account());
            return new StorageConfig(address, account, null, null);
        }
        StorageConfig storage = named.get(parts.host());
        if (storage == null || storage.aws() == null) {
            throw new IOException("there is no S3 storage '" + parts.host() + "' in the config"
                    + (storage == null ? Spelling.hint(parts.host(), named.keySet()) : ""));
        }
        return new StorageConfig(
                parts.path().isEmpty() ? storage.url() : storage.url() + "/" + parts.path(), storage.aws(), null, null);
    }

    @Override
    public void close() {
        open.values().forEach(ShutdownStorage::close);
    }
}
