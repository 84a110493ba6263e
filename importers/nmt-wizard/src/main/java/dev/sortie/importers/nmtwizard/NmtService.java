package dev.sortie.importers.nmtwizard;

import dev.sortie.files.Disk;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One service's configuration, with {@code default.json} under it. */
public record NmtService(String name, Path file, Yaml.Mapping config) {
    public static final String DEFAULTS = "default.json";
    static final Pattern PRIVATE = Pattern.compile("\\[\\[private:(.*?)]]", Pattern.DOTALL);

    /** Whether a file is a service's, or the defaults. */
    public static boolean matches(Yaml.Mapping root) {
        return root.get("module")
                        .filter(it ->
                                it instanceof Yaml.Scalar name && name.text().startsWith("services."))
                        .isPresent()
                || root.get("docker")
                        .filter(it -> it instanceof Yaml.Mapping docker && docker.has("registries"))
                        .isPresent();
    }

    public static List<Path> files(Path folder) throws IOException {
        return Disk.list(folder).stream()
                .filter(it -> it.toString().endsWith(".json"))
                .toList();
    }

    /** The services of a folder, by name. */
    public static Map<String, NmtService> all(Path folder) {
        try {
            if (!Files.isDirectory(folder)) {
                throw SortieException.badInput("there is no folder " + folder);
            }
            var all = new TreeMap<String, NmtService>();
            for (Path file : files(folder)) {
                NmtService service = file.endsWith(DEFAULTS) ? null : read(file);
                if (service != null && all.put(service.name(), service) != null) {
                    throw service.config()
                            .at("name")
                            .error("another file also has the service '" + service.name() + "'");
                }
            }
            return all;
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, folder));
        }
    }

    public static NmtService read(Path file) {
        return of(file, JsonReader.readEither(file, file.toString()), new ImportNotes());
    }

    /** {@code own} is what the file holds. */
    public static NmtService of(Path file, Yaml.Mapping own, ImportNotes notes) {
        Path defaults = file.toAbsolutePath().resolveSibling(DEFAULTS);
        Yaml.Mapping config = Files.exists(defaults) ? notes.read(defaults).merged(own) : own;
        for (String key : List.of("name", "module")) {
            if (config.text(key).orElse("").isBlank()) {
                throw own.where().error("a service needs a '" + key + "'");
            }
        }
        return new NmtService(config.text("name").orElseThrow(), file, config);
    }

    /** The name of its pool. */
    public String pool() {
        return name.replaceAll("[^\\w-]", "_").replaceFirst("^(?=[\\d-])", "_");
    }

    public boolean disabled() {
        return isSet(config, "disabled");
    }

    /** The weight of each entity that may use it. */
    public Map<String, Integer> entities() {
        var weights = new TreeMap<String, Integer>();
        Yaml.Mapping listed = config.mapping("entities");
        listed.entries()
                .keySet()
                .forEach(it -> weights.put(
                        it,
                        listed.mapping(it)
                                .parse("occup_weight", text -> Quantities.integer(text, -1_000_000, 1_000_000))
                                .orElse(0)));
        weights.values().removeIf(it -> it <= 0);
        return config.has("entities")
                ? weights
                : Map.of(name.substring(0, Math.min(2, name.length())).toUpperCase(Locale.ROOT), 1);
    }

    /** {@code docker} or {@code storages}, with an entity's own laid over it. */
    Yaml.Mapping of(String entity, String key) {
        return config.mapping(key)
                .merged(config.mapping("entities").mapping(entity).mapping(key));
    }

    /** nmt-wizard takes 0 and 1 for booleans. */
    static boolean isSet(Yaml.Mapping keys, String key) {
        return keys.text(key).filter(it -> !it.matches("(?i)0|false|")).isPresent();
    }

    /** A value as its task gets it. */
    static String revealed(String text) {
        return PRIVATE.matcher(text).replaceAll(it -> Matcher.quoteReplacement(it.group(1)));
    }
}
