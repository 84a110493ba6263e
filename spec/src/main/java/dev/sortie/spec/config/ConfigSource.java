package dev.sortie.spec.config;

import dev.sortie.spec.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A folder of another tool's files that adds to the config, and that a key of the config names. Found by {@link java.util.ServiceLoader}. */
public interface ConfigSource {
    String key();

    /** The files that it reads, so that the config is read again when they change. */
    List<Path> files(Path folder) throws IOException;

    /** Sections of the config, such as {@code pools}. What the config itself says under a name stands in place of these. */
    Yaml.Mapping sections(Path folder);
}
