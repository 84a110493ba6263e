package dev.sortie.importers.luminoth;

import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importer;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Shows the config that lists the models of one of Luminoth's indexes of checkpoints. */
public final class LuminothImporter implements Importer {
    @Override
    public List<String> tools() {
        return List.of("Luminoth");
    }

    @Override
    public int priority() {
        return -10;
    }

    @Override
    public boolean recognises(Yaml.Mapping root) {
        return root.has("checkpoints");
    }

    @Override
    public ImportResult convert(Path file, Yaml.Mapping root) {
        return new ImportResult(
                YamlConverter.text(Map.of(
                        "model_indexes",
                        List.of(file.toAbsolutePath().normalize().toString()))),
                "",
                List.of(),
                List.of(
                        "'sortie model refresh' then lists its models; one without a 'url' has to be exported from Luminoth, for 'sortie model import'"));
    }
}
