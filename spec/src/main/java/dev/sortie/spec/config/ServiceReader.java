package dev.sortie.spec.config;

import dev.sortie.model.ImageName;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.OrchestratorConfig;
import dev.sortie.model.plan.PlanCheck;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads the pools of container services, and the keys that they share. */
final class ServiceReader {
    private static final List<String> KEYS =
            List.of("type", "image", "env", "volumes", "max_tasks", "max_waiting", "grace", "lost_after", "teams");
    private static final int MOST = 100_000;

    private ServiceReader() {}

    static Config.PoolConfig read(String name, String type, Yaml.Mapping pool, boolean imported, Access access) {
        boolean ecs = type.equals("ecs");
        pool.allowOnly(
                ConfigReader.with(ecs ? EcsReader.KEYS : KubernetesReader.KEYS, KEYS.toArray(String[]::new)),
                "pool '" + name + "'");
        OrchestratorConfig service = ecs
                ? EcsReader.read(pool, tasks(pool, List.of("efs", "host_path")), access)
                : KubernetesReader.read(pool, tasks(pool, List.of("claim", "nfs", "host_path")), access);
        return new Config.PoolConfig(
                type,
                List.of(),
                null,
                service,
                imported,
                ConfigReader.duration(pool, "lost_after", Duration.ofMinutes(10)));
    }

    private static OrchestratorConfig.Tasks tasks(Yaml.Mapping pool, List<String> volumeKinds) {
        pool.mapping("env")
                .entries()
                .forEach((name, value) -> value.where().check(() -> PlanCheck.checkVariableName(name)));
        return new OrchestratorConfig.Tasks(
                image(pool, "image").orElse(null),
                texts(pool.mapping("env")),
                pool.list("volumes").stream()
                        .map(it -> volume(it.asMapping("volumes"), volumeKinds))
                        .toList(),
                pool.parse("max_tasks", it -> Quantities.integer(it, 1, MOST)).orElse(0),
                pool.parse("max_waiting", it -> Quantities.integer(it, 1, MOST)).orElse(50),
                ConfigReader.duration(pool, "grace", Duration.ofSeconds(10)),
                Set.copyOf(RentingReader.texts(pool, "teams")));
    }

    private static OrchestratorConfig.Volume volume(Yaml.Mapping written, List<String> kinds) {
        written.allowOnly(ConfigReader.with(kinds, "path", "read_only"), "a volume");
        List<String> given = kinds.stream().filter(written::has).toList();
        if (given.size() != 1) {
            throw written.where()
                    .error("a volume needs exactly one of " + String.join(", ", kinds) + ", as in {" + kinds.get(0)
                            + ": NAME, path: /data}");
        }
        String kind = given.get(0);
        String source = switch (kind) {
            case "host_path" -> absolute(written, kind).orElseThrow();
            case "nfs" ->
                matching(written, kind, "[^/]+:/.*", "a server and a path, such as files.lab:/export")
                        .orElseThrow();
            default -> written.text(kind).orElseThrow();
        };
        String path = absolute(written, "path")
                .or(() -> Optional.of(source).filter(it -> kind.equals("host_path")))
                .orElseThrow(
                        () -> written.where().error("this volume needs a 'path' at which tasks see it, such as /data"));
        if (path.matches("/|/(workspace|sortie)(/.*)?")) {
            throw written.at("path")
                    .error("a volume can't be at " + path + ", which Sortie uses; choose another 'path'");
        }
        return new OrchestratorConfig.Volume(kind, source, path, written.flag("read_only", false));
    }

    static Optional<String> image(Yaml.Mapping pool, String key) {
        return pool.parse(key, it -> ImageName.parse(it).toString());
    }

    static Optional<String> absolute(Yaml.Mapping owner, String key) {
        return matching(owner, key, "/.*", "an absolute path")
                .map(it -> Path.of(it).normalize().toString());
    }

    static Optional<String> matching(Yaml.Mapping owner, String key, String form, String meaning) {
        return owner.parse(key, text -> {
            if (!text.matches(form)) {
                throw SortieException.badInput("'" + key + "' must be " + meaning + ", not '" + text + "'");
            }
            return text;
        });
    }

    /** One of some words in any letter case, spelt as the service wants it. */
    static Optional<String> oneOf(Yaml.Mapping owner, String key, String... choices) {
        return owner.parse(
                key,
                text -> Arrays.stream(choices)
                        .filter(text::equalsIgnoreCase)
                        .findFirst()
                        .orElseThrow(() -> SortieException.badInput("'" + key + "' must be one of "
                                + String.join(", ", choices) + ", not '" + text + "'")));
    }

    static Map<String, String> texts(Yaml.Mapping written) {
        var texts = new LinkedHashMap<String, String>();
        written.entries().forEach((name, value) -> texts.put(name, value.asText(name)));
        return texts;
    }
}
