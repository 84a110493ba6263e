package dev.sortie.model.api;

import dev.sortie.model.RunId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What Sortie keeps on disks, in bytes.
 *
 * @param store the size of the file store
 * @param runs the largest first
 * @param unanswered the hosts that could not be measured
 */
public record DiskUse(long store, List<RunDisk> runs, List<NodeDisk> nodes, List<UnansweredHost> unanswered) {
    /**
     * One run's part.
     *
     * @param stored its snapshot, inputs and outputs in the file store; content that runs share counts for each
     * @param workspaces by node
     */
    public record RunDisk(RunId id, long stored, Map<String, Long> workspaces) {
        public long total() {
            return stored
                    + workspaces.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    /**
     * Sortie's folder on a node.
     *
     * @param readOnly copies of read-only inputs, and of datasets that have left the catalogue
     * @param partial transfers that are under way or were cut short
     * @param free what is free on the folder's disk, if the node can tell
     */
    public record NodeDisk(
            String name,
            String folder,
            long workspaces,
            long cache,
            long datasets,
            long readOnly,
            long partial,
            @Nullable Long free) {}

    /** A host, and why it gave no figures. */
    public record UnansweredHost(String name, String reason) {}
}
