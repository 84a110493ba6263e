package dev.sortie.importers.nmtwizard.server;

import dev.sortie.importers.nmtwizard.NmtConfig;
import dev.sortie.importers.nmtwizard.NmtService;
import dev.sortie.spec.config.ConfigSource;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The folder of nmt-wizard's service files. */
public final class NmtConfigSource implements ConfigSource {
    static final String KEY = "nmt_wizard";

    @Override
    public String key() {
        return KEY;
    }

    @Override
    public List<Path> files(Path folder) throws IOException {
        return NmtService.files(folder);
    }

    @Override
    public Yaml.Mapping sections(Path folder) {
        var translated = new NmtConfig();
        NmtService.all(folder).values().forEach(translated::add);
        return YamlConverter.mapping(translated.sections(), new SourceLocation(folder.toString(), 0));
    }
}
