package dev.sortie.server.runs;

import java.util.Arrays;

/** The parts of a cache key. Results store their ids, so an id never changes; {@link CacheKeys#VERSION} does instead. */
enum CacheKeyPart {
    VERSION("version", "the form of cache keys"),
    TEAM("team", "the team"),
    COMMAND("run", "the command"),
    SETUP("setup", "the setup"),
    CHECK("check", "the check or the accepted exit codes"),
    PARAMS("params", "the parameters"),
    REPLICATE("replicate", "its place among equal tasks"),
    ENV("env", "'env'"),
    SECRETS("secrets", "the secrets"),
    VARIABLES("variables", "the variables that it inherits"),
    OUTPUTS("outputs", "the list of outputs"),
    SIZE("size", "the CPU, GPU or node count"),
    SYMLINKS("symlinks", "'symlinks'"),
    CONTAINER("container", "'container'"),
    LOG_METRICS("log_metrics", "'log_metrics'"),
    POOL("pool", "the pool"),
    IMAGE("image", "the image"),
    FILES("files", "the files"),
    FOLDER("folder", "its folder"),
    /** There is one per input, with the input's name after the id. */
    INPUT("input:", "the input");

    final String id;
    private final String label;

    CacheKeyPart(String id, String label) {
        this.id = id;
        this.label = label;
    }

    /** What a user is told of a stored id. */
    static String label(String id) {
        return id.startsWith(INPUT.id)
                ? INPUT.label + " '" + id.substring(INPUT.id.length()) + "'"
                : Arrays.stream(values())
                        .filter(it -> it.id.equals(id))
                        .findFirst()
                        .map(it -> it.label)
                        .orElse(id);
    }
}
