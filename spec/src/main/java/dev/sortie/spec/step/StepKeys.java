package dev.sortie.spec.step;

import dev.sortie.model.Plugins;
import dev.sortie.model.SortieException;
import dev.sortie.spec.step.KeyDefinition.Trait;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The keys that steps may have: Sortie's own, and those of some {@link StepExtension extensions}. */
public final class StepKeys {
    /** Those that steps and listed tasks share. */
    private static final List<StepKey<?>> SHARED = Stream.of(
                    CommandKeys.ALL,
                    ParamKeys.ALL,
                    EnvironmentKeys.ALL,
                    DataKeys.ALL,
                    SchedulingKeys.ALL,
                    CachingKeys.ALL,
                    ReportingKeys.ALL)
            .flatMap(List::stream)
            .toList();

    private static final List<StepKey<?>> STEP_ONLY =
            Stream.of(SweepKeys.ALL, StepPolicyKeys.ALL).flatMap(List::stream).toList();

    /** The message about an unknown key has room for only some names, so these go first. A new key need not be here. */
    private static final List<String> MOST_USED = List.of(
            "run",
            "params",
            "files",
            "inputs",
            "outputs",
            "check",
            "ok_exit",
            "workspace",
            "after",
            "resources",
            "setup",
            "env",
            "secrets",
            "pool",
            "priority",
            "retries",
            "cache",
            "image",
            "build",
            "symlinks",
            "publish",
            "code",
            "dataset",
            "log_metrics");

    private static final List<CacheIngredient> INGREDIENTS = Stream.of(SHARED, STEP_ONLY, ListedTaskKeys.ALL)
            .flatMap(List::stream)
            .flatMap(it -> it.ingredients().stream())
            .sorted(Comparator.comparingInt(CacheIngredient::order))
            .toList();

    private static final StepKeys OWN = new StepKeys(List.of());

    private final List<StepExtension> extensions;
    private final List<KeyDefinition> shared;
    private final List<KeyDefinition> definitions;
    private final List<String> ofSteps;
    private final List<String> ofTasks;
    private final Map<Trait, Set<String>> byTrait = new EnumMap<>(Trait.class);

    StepKeys(List<StepExtension> extensions) {
        this.extensions = extensions.stream()
                .sorted(Comparator.comparingInt(StepExtension::order))
                .toList();
        shared = Stream.concat(
                        definitions(SHARED).stream(), this.extensions.stream().flatMap(it -> it.keys().stream()))
                .toList();
        definitions =
                Stream.of(shared, stepOnly(), taskOnly()).flatMap(List::stream).toList();
        ofSteps = names(stepOnly());
        ofTasks = names(taskOnly());
        var seen = new HashSet<String>();
        for (KeyDefinition key : definitions) {
            if (!seen.add(key.name())) {
                throw SortieException.badInput(
                        "a plug-in defines the step key '" + key.name() + "', which exists already; remove its jar");
            }
            key.traits()
                    .forEach(trait -> byTrait.computeIfAbsent(trait, any -> new LinkedHashSet<>())
                            .add(key.name()));
        }
    }

    /** Sortie's own alone. */
    public static StepKeys own() {
        return OWN;
    }

    /** With those of every extension on the class path. */
    public static StepKeys all() {
        return new StepKeys(Plugins.all(StepExtension.class));
    }

    /** Enough to read an experiment. Looking for extensions opens every jar, so that waits for a key that is not Sortie's. */
    public static StepKeys neededBy(Yaml.Mapping experiment) {
        Stream<Yaml> steps = experiment.get("steps").orElse(null) instanceof Yaml.Mapping named
                ? named.entries().values().stream()
                : Stream.empty();
        return Stream.concat(experiment.get("defaults").stream(), steps).anyMatch(StepKeys::hasOtherKeys) ? all() : OWN;
    }

    /** What the keys add to a task's cache key. */
    public static List<CacheIngredient> cacheIngredients() {
        return INGREDIENTS;
    }

    public List<KeyDefinition> definitions() {
        return definitions;
    }

    /** The names that a step or the defaults may have. */
    public List<String> ofSteps() {
        return ofSteps;
    }

    /** The names that a listed task may have. */
    public List<String> ofTasks() {
        return ofTasks;
    }

    public Set<String> with(Trait trait) {
        return Collections.unmodifiableSet(byTrait.getOrDefault(trait, Set.of()));
    }

    /** The keys that both steps and listed tasks may have. */
    public List<KeyDefinition> shared() {
        return shared;
    }

    public List<KeyDefinition> stepOnly() {
        return definitions(STEP_ONLY);
    }

    public List<KeyDefinition> taskOnly() {
        return definitions(ListedTaskKeys.ALL);
    }

    /** What rewrites the extensions' keys in one experiment. */
    UnaryOperator<Yaml.Mapping> rewriter(Path folder) {
        UnaryOperator<Yaml.Mapping> all = UnaryOperator.identity();
        for (StepExtension extension : extensions) {
            UnaryOperator<Yaml.Mapping> before = all;
            UnaryOperator<Yaml.Mapping> own = extension.rewriter(folder);
            List<KeyDefinition> keys = extension.keys();
            all = written -> {
                Yaml.Mapping step = before.apply(written);
                return keys.stream().anyMatch(it -> step.has(it.name())) ? own.apply(step) : step;
            };
        }
        return all;
    }

    /** What is malformed is left for the reader to refuse. */
    private static boolean hasOtherKeys(Yaml step) {
        return step instanceof Yaml.Mapping keys
                && (!OWN.ofSteps.containsAll(keys.entries().keySet())
                        || keys.list("tasks").stream()
                                .anyMatch(it -> it instanceof Yaml.Mapping task
                                        && !OWN.ofTasks.containsAll(
                                                task.entries().keySet())));
    }

    private List<String> names(List<KeyDefinition> further) {
        Stream<String> all = Stream.concat(shared.stream(), further.stream()).map(KeyDefinition::name);
        return Stream.concat(MOST_USED.stream(), all).distinct().toList();
    }

    private static List<KeyDefinition> definitions(List<StepKey<?>> keys) {
        return keys.stream().map(StepKey::definition).toList();
    }
}
