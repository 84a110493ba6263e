package dev.sortie.spec.step;

import dev.sortie.spec.params.ParamScope;
import dev.sortie.spec.yaml.Yaml;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** One step or listed task while it is read. A key's reader may ask it for the values of other keys. */
final class KeyContext {
    /**
     * What a step's sweep gives each of its tasks.
     *
     * @param params the parameters that differ from task to task
     */
    record Sweep(Set<String> params, boolean hasFolder, boolean hasRounds) {
        static final Sweep NONE = new Sweep(Set.of(), false, false);
    }

    final ExperimentContext experiment;
    final String step;
    final Yaml.Mapping keys;
    final Sweep sweep;
    private final Map<String, Object> values = new HashMap<>();

    KeyContext(ExperimentContext experiment, String step, Yaml.Mapping keys, Sweep sweep) {
        this.experiment = experiment;
        this.step = step;
        this.keys = keys;
        this.sweep = sweep;
    }

    /** Reads a key, once. */
    @SuppressWarnings("unchecked") // Names are unique, so the value came from this key's reader.
    <T> T get(StepKey<T> key) {
        T value = (T) values.get(key.name());
        if (value == null) {
            value = key.reader().apply(this);
            values.put(key.name(), value);
        }
        return value;
    }

    ParamScope scope() {
        return new ParamScope(get(ParamKeys.PARAMS), sweep.params());
    }
}
