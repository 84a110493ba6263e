package dev.sortie.spec.yaml;

import dev.sortie.model.Value;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;

/** Turns maps, lists and values of Java into a tree, or into text. */
public final class YamlConverter {
    private YamlConverter() {}

    public static Yaml tree(Object value, SourceLocation where) {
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
    public static Yaml.Mapping mapping(Map<?, ?> map, SourceLocation where) {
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

    /** A tree as YAML in block style, each value spelt and quoted as it was. */
    public static String text(Yaml.Mapping tree) {
        var text = new StringBuilder();
        tree.entries()
                .forEach((key, value) -> text.append(
                                key.matches("\\w+") ? key : Value.string(key).toJson())
                        .append(
                                value instanceof Yaml.Mapping inner
                                                && !inner.entries().isEmpty()
                                        ? ":\n" + text(inner).indent(2)
                                        : ": " + flow(value) + "\n"));
        return text.toString();
    }

    private static String flow(Yaml value) {
        if (value instanceof Yaml.Sequence sequence) {
            return sequence.items().stream().map(YamlConverter::flow).collect(Collectors.joining(", ", "[", "]"));
        }
        return value instanceof Yaml.Scalar scalar
                        && scalar.plain()
                        && scalar.text().matches("[\\w./+-]+( [\\w./+-]+)*+")
                ? scalar.text()
                : value.asValue().toJson();
    }
}
