package dev.sortie.server.config;

import dev.sortie.model.Address;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.storage.StorageType;
import dev.sortie.spec.yaml.Yaml;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** Reads the config's {@code storages}, each through its {@link StorageType}. */
final class StorageReader {
    private StorageReader() {}

    static Map<String, StorageConfig> read(Yaml.Mapping all, ConfigValues values) {
        var storages = new LinkedHashMap<String, StorageConfig>();
        for (String name : all.entries().keySet()) {
            Yaml.Mapping written = all.mapping(name);
            String owner = "storage '" + name + "'";
            String url = written.text("url")
                    .orElseThrow(() -> all.at(name).error(owner + " needs a 'url', such as s3://bucket/prefix"))
                    .replaceAll("/+$", "");
            Address address = written.at("url").locate(() -> Address.parse(url));
            Map<String, StorageType> types = StorageType.byScheme();
            StorageType type = types.get(address.scheme());
            if (type == null) {
                throw written.at("url")
                        .error("a storage's 'url' must start with one of "
                                + types.keySet().stream().map(it -> it + "://").collect(Collectors.joining(", ")));
            }
            storages.put(
                    name,
                    new StorageConfig(
                            url,
                            type.read(written.allowOnly(ConfigKeys.with(type.keys(), "url"), owner), address, values)));
        }
        return storages;
    }
}
