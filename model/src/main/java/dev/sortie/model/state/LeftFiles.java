package dev.sortie.model.state;

import dev.sortie.model.Quantities;

/**
 * Files that an attempt created or changed, and that were not collected because of its run's limit on those.
 *
 * @param folder its workspace on the node
 */
public record LeftFiles(long files, long bytes, String folder, Kept kept) {
    /** How long the workspace lasts. */
    public enum Kept {
        UNTIL_GC,
        WHILE_RENTED,
        NOT_AT_ALL
    }

    /** A phrase that follows the task's name. */
    public String describe(String node) {
        String what = "wrote " + Quantities.count(files, "file") + " (" + Quantities.formatBytes(bytes)
                + ") beyond what is collected";
        return switch (kept) {
            case UNTIL_GC -> what + ", kept on " + node + " in " + folder + " until 'sortie gc'";
            case WHILE_RENTED -> what + ", kept on " + node + " in " + folder + " until that machine is given back";
            case NOT_AT_ALL -> what + ", which went with " + node;
        };
    }
}
