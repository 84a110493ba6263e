package dev.sortie.spec.config;

import dev.sortie.model.Quantities;
import dev.sortie.model.config.StoreConfig;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;

/** Reads the config's {@code store}. */
final class StoreReader {
    private StoreReader() {}

    static StoreConfig read(Yaml.Mapping store, Access access) {
        store.allowOnly(List.of("path", "limit"), "'store'");
        return new StoreConfig(
                access.path(store.text("path").orElse("store")),
                store.parse("limit", Quantities::bytes).orElse(0L));
    }
}
