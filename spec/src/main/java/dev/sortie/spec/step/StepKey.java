package dev.sortie.spec.step;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** One of Sortie's own keys of a step: how it is written, how it is read, and what it adds to a task's cache key. */
record StepKey<T>(KeyDefinition definition, Function<KeyContext, T> reader, List<CacheIngredient> ingredients) {
    String name() {
        return definition.name();
    }

    /** Every key that can change a task's outputs needs this. The arguments are those of {@link CacheIngredient}. */
    StepKey<T> cachedAs(int order, String id, String label, Function<CacheIngredient.Subject, String> value) {
        var all = new ArrayList<>(ingredients);
        all.add(new CacheIngredient(order, id, label, value));
        return new StepKey<>(definition, reader, List.copyOf(all));
    }
}
