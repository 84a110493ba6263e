package dev.sortie.spec.step;

import dev.sortie.model.plan.CachePolicy;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.spec.step.KeyDefinition.Trait;
import java.util.List;
import java.util.Optional;

/** The keys of {@link TaskSpec.Caching}. */
final class CachingKeys {
    static final StepKey<CachePolicy> CACHE = KeyDefinition.of("cache", """
            {"description": "true reuses earlier results of unchanged tasks; false never does, even with --cache.", "type": "boolean"}""")
            .readBy(in -> !in.keys.has("cache")
                    ? CachePolicy.UNSTATED
                    : in.keys.flag("cache", false) ? CachePolicy.ON : CachePolicy.OFF);

    static final StepKey<Optional<String>> REUSE = KeyDefinition.of("reuse", """
            {"description": "A run whose results stand in for this step's tasks.", "type": "string"}""", Trait.STAGED)
            .readBy(in -> in.keys.text("reuse").map(it -> it.replaceFirst("^run://", "")));

    static final List<StepKey<?>> ALL = List.of(CACHE, REUSE);

    private CachingKeys() {}

    static TaskSpec.Caching read(KeyContext in) {
        return new TaskSpec.Caching(in.get(CACHE), in.get(REUSE).orElse(null));
    }
}
