package dev.sortie.spec.step;

import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Adds keys to steps, and rewrites them in terms of Sortie's own. It is found by {@link java.util.ServiceLoader}. Plans and
 * cache keys hold only what the keys were rewritten to, so a stored run does not need the extension.
 */
public interface StepExtension {
    /** The keys that it owns. A step, its defaults and a listed task may all have them. */
    List<KeyDefinition> keys();

    /**
     * Makes the rewriter for one experiment, whose paths start from {@code folder}. It is given each step or listed task
     * that has one of the keys, with the defaults under it, and leaves its own keys in place. The order of the steps is
     * settled by then, so it can't make one wait for another.
     */
    UnaryOperator<Yaml.Mapping> rewriter(Path folder);

    /** Lower goes first. One that supplies a step's command goes before those that add to it. */
    default int order() {
        return 0;
    }
}
