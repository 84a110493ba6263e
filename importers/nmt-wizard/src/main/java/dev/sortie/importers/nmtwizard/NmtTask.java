package dev.sortie.importers.nmtwizard;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One task of a launch.
 *
 * @param parent the task or model that it starts from
 * @param after the step that it waits for
 */
public record NmtTask(
        String id,
        String step,
        String type,
        @Nullable String parent,
        @Nullable String after,
        String registry,
        String image,
        String tag,
        List<String> command,
        int gpus,
        int cpus,
        int priority) {
    /** As the launch's reply lists it. */
    public String line() {
        return type + "\t" + id + "\tngpus: " + gpus + ", ncpus: " + cpus;
    }

    /** Whether its image's tag is at least this version, as {@code latest} always is. */
    static boolean atLeast(String tag, int major, int minor) {
        Matcher version = Pattern.compile("v?(\\d{1,6})\\.(\\d{1,6})(\\D.*)?").matcher(tag);
        return tag.equals("latest")
                || (version.matches()
                        && Integer.parseInt(version.group(1)) * 1_000_000L + Integer.parseInt(version.group(2))
                                >= major * 1_000_000L + minor);
    }
}
