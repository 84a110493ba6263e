package dev.sortie.model.api;

import dev.sortie.model.Hash;
import java.util.List;
import java.util.Locale;

/**
 * What {@code fsck} found in the file store.
 *
 * @param checked how many stored files were read
 * @param mended how many were damaged or missing, and have been replaced from a good copy
 * @param lost the content that something needs, and of which there is no good copy
 * @param problems the files that could not be read, and why
 */
public record StoreReport(
        long checked, long mended, List<Hash> lost, List<Incomplete> incomplete, List<String> problems) {
    /** What can need stored content. */
    public enum Kind {
        RUN,
        DATASET,
        MODEL;

        /** Such as "the run train-x7k2pq". */
        public String named(String id) {
            return "the " + name().toLowerCase(Locale.ROOT) + " " + id;
        }
    }

    /**
     * A run, a version of a dataset, or a model that lacks something.
     *
     * @param examples the first few files, each by its path or else its hash
     * @param removal the command that removes it
     */
    public record Incomplete(Kind kind, String id, long files, List<String> examples, String removal) {}

    public boolean damageLeft() {
        return !lost.isEmpty() || !incomplete.isEmpty() || !problems.isEmpty();
    }
}
