package dev.sortie.spec.yaml;

import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;

/** Turns maps, lists and values of Java into a tree, or into text. */
public final class Plain {
    private Plain() {}

    public static Yaml tree(Object value, Where where) {
        if (value instanceof Yaml ready) {
            return ready;
        }
        if (value instanceof Collection<?> items) {
            return new Yaml.Sequence(items.stream().map(it -> tree(it, where)).toList(), where);
        }
        return value instanceof Map<?, ?> map
                ? mapping(map, where)
                : new Yaml.Scalar(value.toString(), !(value instanceof String), where);
    }

    /** The keys are sorted, so that equal maps give equal trees. */
    public static Yaml.Mapping mapping(Map<?, ?> map, Where where) {
        var entries = new TreeMap<String, Yaml>();
        map.forEach((key, value) -> entries.put(key.toString(), tree(value, where)));
        return new Yaml.Mapping(entries, Map.of(), where);
    }

    /** YAML in block style. */
    public static String text(Map<?, ?> map) {
        return new Dump(DumpSettings.builder()
                        .setDefaultFlowStyle(FlowStyle.BLOCK)
                        .setSplitLines(false)
                        .setDereferenceAliases(true)
                        .build())
                .dumpToString(map);
    }
}
