package dev.sortie.server.config;

import dev.sortie.model.Plugins;
import dev.sortie.model.config.Registry;
import dev.sortie.pool.RegistryPasswordType;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.util.ArrayList;
import java.util.List;

/** Reads the config's {@code registries}. No message here quotes a secret. */
final class RegistryReader {
    private RegistryReader() {}

    static List<Registry> read(Yaml.Mapping all, ConfigValues values) {
        var registries = new ArrayList<Registry>();
        for (String name : all.entries().keySet()) {
            List<RegistryPasswordType> services = Plugins.all(RegistryPasswordType.class);
            Yaml.Mapping written = all.mapping(name)
                    .allowOnly(
                            ConfigKeys.with(
                                    services.stream()
                                            .map(RegistryPasswordType::key)
                                            .toList(),
                                    "host",
                                    "user",
                                    "password",
                                    "namespaces",
                                    "insecure"),
                            "registry '" + name + "'");
            String host = written.text("host").orElse(name);
            if (!host.matches("localhost|[A-Za-z0-9][A-Za-z0-9.-]*[.:][A-Za-z0-9.:-]+")
                    || written.has("user") != written.has("password")) {
                throw all.at(name)
                        .error(
                                "registry '" + name
                                        + "' needs a 'host' such as registry.example.org:5000, and both or neither of 'user' and 'password'");
            }
            registries.add(new Registry(
                    name,
                    host,
                    written.text("user").orElse(null),
                    values.secret(written, "password"),
                    written.list("namespaces").stream()
                            .map(it -> it.asText("namespaces"))
                            .toList(),
                    written.flag("insecure", false),
                    services.stream()
                            .filter(it -> written.has(it.key()))
                            .findFirst()
                            .map(it -> it.read(written.mapping(it.key()), values))
                            .orElse(null)));
        }
        return registries;
    }
}
