package dev.sortie.spec.config;

import dev.sortie.model.config.Config;
import dev.sortie.spec.yaml.Yaml;

/** Reads the pools that rent machines. */
final class VmReader {
    private VmReader() {}

    @SuppressWarnings("DoNotCallSuggester")
    static Config.PoolConfig read(String name, String type, Yaml.Mapping pool, boolean imported, Access access) {
        throw pool.at("type").error("pool '" + name + "' can't be of type " + type);
    }
}
