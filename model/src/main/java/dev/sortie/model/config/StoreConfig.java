package dev.sortie.model.config;

import java.nio.file.Path;

/**
 * Where the server keeps its records and files.
 *
 * @param limit bytes, or 0 for no limit
 */
public record StoreConfig(Path path, long limit) {}
