package dev.sortie.importers.nmtwizard;

import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.yaml.Yaml;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Turns services into the pools, teams, registries and storages of Sortie's config. */
public final class NmtConfig {
    private static final String LAUNCHES_ONLY =
            "only nmt-wizard's launches use it, and they need the 'nmt_wizard' line";

    private final Map<String, Map<String, Object>> pools = new LinkedHashMap<>();
    private final Map<String, Map<String, Object>> teams = new TreeMap<>();
    private final Map<String, Object> registries = new TreeMap<>();
    private final Map<String, Object> storages = new TreeMap<>();
    private final NmtValues values;

    /** For the server's own use, with the secrets in it. */
    public NmtConfig() {
        values = new NmtValues(false, new ImportNotes());
    }

    /** For printing, with a variable in the place of each secret. */
    public NmtConfig(ImportNotes notes) {
        values = new NmtValues(true, notes);
    }

    public NmtConfig add(NmtService service) {
        addShared(service.config());
        pools.put(service.pool(), new NmtPool(service, values).keys());
        service.entities().forEach((entity, weight) -> {
            Map<String, Object> team = teams.computeIfAbsent(entity, it -> new LinkedHashMap<>());
            if (!team.getOrDefault("weight", weight).equals(weight)) {
                values.notes.add(
                        service.config().at("entities"),
                        "'entities': a team has one weight on all pools, so " + entity + " keeps its first");
            }
            team.putIfAbsent("weight", weight);
            Yaml.Mapping own = service.config().mapping("entities").mapping(entity);
            noteLaunchKeys(own);
            Optional.of(registries(own))
                    .filter(it -> !it.isEmpty())
                    .ifPresent(it -> team.putIfAbsent("registries", it));
            Optional.of(storages(own)).filter(it -> !it.isEmpty()).ifPresent(it -> team.putIfAbsent("storages", it));
        });
        values.note(service.config(), "visibility", "everyone sees every pool");
        return this;
    }

    /** What a service, or the defaults alone, has for everyone. Of two with one name, the first counts. */
    public NmtConfig addShared(Yaml.Mapping config) {
        registries(config).forEach(registries::putIfAbsent);
        storages(config).forEach(storages::putIfAbsent);
        noteLaunchKeys(config);
        values.note(config, "ttl_policy", "set 'retention' under 'server', which goes by runs");
        return this;
    }

    /** By key of the config. */
    public Map<String, Map<String, ?>> sections() {
        var all = new LinkedHashMap<String, Map<String, ?>>();
        all.put("pools", pools);
        all.put("teams", teams);
        all.put("registries", registries);
        all.put("storages", storages);
        all.values().removeIf(Map::isEmpty);
        return all;
    }

    public List<String> variables() {
        return List.copyOf(values.variables.values());
    }

    /** All that the services come to, with the values of the secrets. */
    public Object result() {
        return List.of(sections(), values.variables.keySet());
    }

    /** These keys shape each launch's tasks, and have no place in a pool. */
    private void noteLaunchKeys(Yaml.Mapping config) {
        List.of("callback_url", "callback_interval", "cpu_allocation", "requirements")
                .forEach(key -> values.note(config, key, LAUNCHES_ONLY));
        if (!config.mapping("docker").mapping("envvar").entries().isEmpty()) {
            values.note(config.mapping("docker"), "envvar", LAUNCHES_ONLY);
        }
        Yaml.Mapping all = config.mapping("storages");
        for (String name : all.entries().keySet()) {
            List.of("default_ms", "default_msr", "default_msw", "temporary_ms")
                    .forEach(key -> values.note(all.mapping(name), key, LAUNCHES_ONLY));
        }
    }

    private Map<String, Object> registries(Yaml.Mapping owner) {
        var found = new TreeMap<String, Object>();
        Yaml.Mapping all = owner.mapping("docker").mapping("registries");
        for (String name : all.entries().keySet()) {
            Yaml.Mapping registry = all.mapping(name);
            Yaml.Mapping login = registry.mapping("credentials");
            String uri = registry.text("uri").orElse("");
            var keys = new LinkedHashMap<String, Object>();
            keys.put(
                    "host",
                    uri.isEmpty()
                            ? "docker.io"
                            : uri.replaceFirst("^https?://", "").replaceFirst("/.*", ""));
            keys.put(
                    "namespaces",
                    registry.list("default_for").stream()
                            .map(it -> it.asText("default_for"))
                            .toList());
            if (registry.text("type").orElse("").equals("aws")) {
                keys.put("ecr", values.aws(registry, "region", login, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"));
            } else {
                values.copy(login, "username", keys, "user");
                values.copySecret(login, "password", keys, "password");
            }
            if (!uri.isEmpty() || keys.size() > 2) {
                found.put(name, keys);
            }
        }
        return found;
    }

    /** Containers get all storages as they are written. These are for Sortie's own inputs and publishing. */
    private Map<String, Object> storages(Yaml.Mapping owner) {
        var found = new TreeMap<String, Object>();
        Yaml.Mapping all = owner.mapping("storages");
        for (String name : all.entries().keySet()) {
            Yaml.Mapping storage = all.mapping(name);
            var keys = new LinkedHashMap<String, Object>();
            switch (storage.text("type").orElse("")) {
                case "s3" -> {
                    Yaml.Mapping login = storage.mapping("aws_credentials");
                    keys.put("url", "s3://" + NmtValues.required(storage, "bucket"));
                    keys.putAll(values.aws(login, "region_name", login, "access_key_id", "secret_access_key"));
                }
                case "ssh" -> {
                    String folder = storage.text("basedir").orElse("~");
                    keys.put(
                            "url",
                            "ssh://" + NmtValues.required(storage, "server")
                                    + (folder.startsWith("/") ? "" : folder.startsWith("~") ? "/" : "/~/") + folder);
                    values.copy(storage, "user", keys, "user");
                    values.copy(storage, "port", keys, "port");
                    values.copySecret(storage, "password", keys, "password");
                }
                default -> values.note(all, name, "only nmt-wizard's containers get a storage of this type");
            }
            if (!keys.isEmpty()) {
                found.put(name, keys);
            }
        }
        return found;
    }
}
