package dev.sortie.spec.importer;

import dev.sortie.model.Plugins;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The importers on the class path. */
public final class Importers {
    private Importers() {}

    /** From the lowest priority to the highest. */
    public static List<Importer> all() {
        return Plugins.all(Importer.class).stream()
                .sorted(Comparator.comparingInt(Importer::priority))
                .toList();
    }

    public static Optional<Importer> recognising(Yaml.Mapping root) {
        return first(it -> it.recognises(root));
    }

    /** What a file of any known tool comes to. */
    public static ImportResult convert(Path file) {
        Yaml.Mapping root = JsonReader.readEither(file, file.toString());
        return recognising(root)
                .or(() -> first(Importer::isFallback))
                .orElseThrow(() -> root.where().error("this is not a file that Sortie can import"))
                .convert(file, root);
    }

    private static Optional<Importer> first(Predicate<Importer> wanted) {
        return Plugins.all(Importer.class).stream()
                .sorted(Comparator.comparingInt(Importer::priority).reversed())
                .filter(wanted)
                .findFirst();
    }
}
