package dev.sortie.spec.storage;

import dev.sortie.model.Address;
import dev.sortie.model.Plugins;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.config.ServerContext;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A kind of place for files. Found by {@link java.util.ServiceLoader}. */
public interface StorageType {
    /**
     * An address to open.
     *
     * @param storage the address, and the credentials that the config has for it
     * @param environment the variables of whoever asks; empty for a user of a team server
     * @param mayFollow whether a redirect may lead to an address
     * @param confinedTo the storages that links may not lead out of, or null if the asker may reach anything
     */
    record Request(
            StorageConfig storage,
            Map<String, String> environment,
            Predicate<String> mayFollow,
            @Nullable List<Address> confinedTo) {}

    /** What its addresses start with, before the {@code ://}. */
    List<String> schemes();

    /** Those that a storage in the config takes beside its {@code url}. */
    List<String> keys();

    StorageConfig.@Nullable Credentials read(Yaml.Mapping written, Address address, ConfigValues values);

    /** Asks nothing of the network yet. */
    Storage open(Request request, ServerContext server);

    static Map<String, StorageType> byScheme() {
        return Plugins.byName(StorageType.class, StorageType::schemes);
    }
}
