package dev.sortie.spec.step;

import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * How a key of a step is written: in a file, and on the command line.
 *
 * @param schema the JSON Schema of its value, with a {@code description}
 * @param flags the options of {@code sortie run ... -- COMMAND} that set it
 */
public record KeyDefinition(String name, String schema, Set<Trait> traits, List<StepFlag> flags) {
    /** What the rules that apply to many keys have to know of one. */
    public enum Trait {
        /** Its entries combine with those of the defaults. Other keys replace the default. */
        MERGED,
        /** Parameters in it are filled in once, as the file is read, so a clone can't change them. */
        SETTLED,
        /** It concerns files that are staged or collected, so a task that runs in place is refused it. */
        STAGED,
        /** It names paths that are looked at as the file is read, so in an upload they must stay inside the folder. */
        LOCAL_PATHS
    }

    public KeyDefinition {
        traits = Set.copyOf(traits);
        flags = List.copyOf(flags);
    }

    public static KeyDefinition of(String name, String schema, Trait... traits) {
        return new KeyDefinition(name, schema, Set.of(traits), List.of());
    }

    public KeyDefinition withFlags(StepFlag... options) {
        return new KeyDefinition(name, schema, traits, List.of(options));
    }

    <T> StepKey<T> readBy(Function<KeyContext, T> reader) {
        return new StepKey<>(this, reader, List.of());
    }
}
