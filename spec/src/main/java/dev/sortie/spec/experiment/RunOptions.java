package dev.sortie.spec.experiment;

import dev.sortie.model.RunId;
import dev.sortie.model.plan.CachePolicy;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the command line adds to an experiment.
 *
 * @param pools replaces the experiment's pools, but not those that a step names itself; empty for no change
 * @param settings values from {@code --set}, by {@code NAME} or {@code STEP.NAME}
 * @param out the results folder, or null for the default
 */
public record RunOptions(
        RunIdSource ids,
        List<String> pools,
        Map<String, String> settings,
        @Nullable Path out,
        CachePolicy cache,
        Instant now,
        @Nullable String visibleGpus) {
    /** For a run that takes all from its file. */
    public static RunOptions plain(RunId id, Instant now, @Nullable String visibleGpus) {
        return new RunOptions(name -> id, List.of(), Map.of(), null, CachePolicy.UNSTATED, now, visibleGpus);
    }

    /** Names the run, once the experiment's name is known. */
    public interface RunIdSource {
        RunId idFor(String experiment);
    }
}
