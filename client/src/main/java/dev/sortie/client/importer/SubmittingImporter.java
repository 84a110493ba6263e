package dev.sortie.client.importer;

import dev.sortie.spec.importer.Importer;
import dev.sortie.spec.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Path;

/**
 * An importer that takes over {@code sortie run FILE}, for files that need more than a translation into an experiment: a
 * pool of their own, say, or a route of the server's. It is listed as an {@link Importer}.
 */
public interface SubmittingImporter extends Importer {
    /** Ends with {@link RunCommand#submit} or {@link RunCommand#follow}, and returns the exit code that this gave. */
    int run(Path file, Yaml.Mapping root, RunCommand command) throws IOException;
}
