package dev.sortie.model.api;

import dev.sortie.model.RunId;
import java.util.List;

/**
 * What {@code gc} removed, and the old runs that it kept because their outputs are undelivered.
 *
 * @param problems what else it had to leave, and why
 */
public record Reclaimed(
        List<RunId> runs,
        List<RunId> keptUndelivered,
        long files,
        long bytes,
        long workspaces,
        List<String> problems) {}
