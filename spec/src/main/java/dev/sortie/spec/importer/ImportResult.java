package dev.sortie.spec.importer;

import java.util.List;

/**
 * What another tool's file comes to.
 *
 * @param config YAML for {@code config.yaml}
 * @param steps YAML for an experiment file
 * @param variables those that have to be set, since they stand for the file's secrets
 * @param notes what was not carried over
 */
public record ImportResult(String config, String steps, List<String> variables, List<String> notes) {}
