package dev.sortie.model.plan;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where a run came from and where its results go. Paths are absolute, on the submitting machine.
 *
 * @param file the experiment file, or null if there was none
 * @param takenAt when the snapshot began; a file changed later counts as edited by the user
 * @param visibleGpus the submitting shell's {@code CUDA_VISIBLE_DEVICES}, or null if it had none
 * @param cloned whether it repeats another run. The tasks' own folders hold that one's outputs, so all of its go to {@code out}
 */
public record Origin(
        String folder,
        @Nullable String file,
        String out,
        Instant takenAt,
        @Nullable String visibleGpus,
        boolean cloned) {
    public Origin(String folder, @Nullable String file, String out, Instant takenAt, @Nullable String visibleGpus) {
        this(folder, file, out, takenAt, visibleGpus, false);
    }

    /** The folder, beside the experiment file, that holds a results folder per run unless another is given. */
    public static final String RESULTS_FOLDER = "sortie-results";
}
