package dev.sortie.model.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.KeepsSpelling;
import dev.sortie.model.Resources;
import dev.sortie.model.Value;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a task does. The texts of {@code image}, {@code env}, {@code inputs}, {@code outputs} and {@code resources} are
 * {@link Templates}.
 *
 * @param okExit the accepted exit codes; none means any
 * @param build a folder with a Dockerfile, in place of an {@code image}
 * @param keepLinks whether symbolic links in its files and outputs stay links, rather than being followed
 * @param publish the address that outputs are also sent to
 * @param logMetrics whether lines of its log count as metrics
 * @param heartbeat the seconds within which it must report, again and again; 0 if only once it has named a time
 * @param reuse the run whose results stand in for its tasks
 */
public record Job(
        String run,
        @Nullable String setup,
        @Nullable String check,
        @KeepsSpelling Map<String, Value> params,
        Map<String, String> env,
        List<String> secrets,
        FileChoice files,
        List<Input> inputs,
        List<Output> outputs,
        List<Integer> okExit,
        Workspace workspace,
        List<Need> after,
        Map<String, String> resources,
        List<String> pools,
        int priority,
        int retries,
        CachePolicy cache,
        @Nullable String image,
        @Nullable String build,
        boolean keepLinks,
        @Nullable String publish,
        boolean logMetrics,
        @Nullable Service service,
        Container container,
        @Nullable Long heartbeat,
        @Nullable String reuse) {

    public static final int MAX_PRIORITY = 1_000_000;

    /** Where a task runs. */
    public enum Workspace {
        /** A new folder per attempt. */
        PRIVATE,
        /** A folder of the task's own, which a retry finds as the last attempt left it. */
        RESUME,
        /** The experiment's folder, or the task's folder in it. */
        IN_PLACE
    }

    /**
     * What is snapshotted from the experiment's folder.
     *
     * @param all whether to take all that is not ignored and that no glob matches, rather than what the globs match
     * @param source the address to take them from instead, whole
     */
    public record FileChoice(
            boolean all, List<String> globs, @Nullable String source) {
        public static final FileChoice ALL = new FileChoice(true, List.of());
        public static final FileChoice NONE = new FileChoice(false, List.of());

        public FileChoice {
            globs = List.copyOf(globs);
        }

        public FileChoice(boolean all, List<String> globs) {
            this(all, globs, null);
        }
    }

    public Job {
        requireNonNull(run);
        requireNonNull(files);
        requireNonNull(workspace);
        container = requireNonNullElse(container, Container.USUAL);
        params = ordered(params);
        env = ordered(env);
        secrets = List.copyOf(secrets);
        inputs = List.copyOf(inputs);
        outputs = List.copyOf(outputs);
        okExit = List.copyOf(okExit);
        after = List.copyOf(after);
        resources = ordered(resources);
        pools = List.copyOf(pools);
    }

    private static <V> Map<String, V> ordered(Map<String, V> map) {
        return map.isEmpty() ? Map.of() : Collections.unmodifiableMap(new LinkedHashMap<>(map));
    }

    public Job withFiles(FileChoice choice) {
        return with(choice, params, pools, service, reuse);
    }

    public Job withParams(Map<String, Value> values) {
        return with(files, values, pools, service, reuse);
    }

    public Job withPools(List<String> names) {
        return with(files, params, names, service, reuse);
    }

    public Job asService(Service listening) {
        return with(files, params, pools, listening, reuse);
    }

    public Job reusing(String earlier) {
        return with(files, params, pools, service, earlier);
    }

    private Job with(
            FileChoice choice,
            Map<String, Value> values,
            List<String> names,
            @Nullable Service listening,
            @Nullable String earlier) {
        return new Job(
                run,
                setup,
                check,
                values,
                env,
                secrets,
                choice,
                inputs,
                outputs,
                okExit,
                workspace,
                after,
                resources,
                names,
                priority,
                retries,
                cache,
                image,
                build,
                keepLinks,
                publish,
                logMetrics,
                listening,
                container,
                heartbeat,
                earlier);
    }

    public boolean resumes() {
        return workspace == Workspace.RESUME;
    }

    public boolean staged() {
        return workspace != Workspace.IN_PLACE;
    }

    /** Whether its results are recorded for reuse. {@link Plan#reuses} tells whether earlier ones are taken. */
    public boolean cacheable() {
        return whyNotCacheable().isEmpty();
    }

    public Optional<String> whyNotCacheable() {
        if (!staged()) {
            return Optional.of("it runs in place");
        }
        if (outputs.isEmpty()) {
            return Optional.of("it declares no outputs");
        }

        return inputs.stream()
                .filter(it -> it.kind() == Input.Kind.MOUNT && it.version() == null)
                .findFirst()
                .map(it -> "its mounted input '" + it.name() + "' states no version");
    }

    public boolean resourcesVary() {
        return resources.values().stream().anyMatch(Templates::hasNames);
    }

    public Resources resources(Map<String, Value> values) {
        var texts = new HashMap<String, String>();
        resources.forEach((key, text) -> texts.put(key, Templates.fill(text, values)));
        return Resources.parse(texts);
    }
}
