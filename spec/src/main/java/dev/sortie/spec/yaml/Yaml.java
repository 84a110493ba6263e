package dev.sortie.spec.yaml;

import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Value;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A YAML value. No type is guessed: {@code 08}, {@code NO} and {@code 1e-3} are the text that was typed. */
public sealed interface Yaml {
    SourceLocation where();

    /** A single value; {@code plain} if it had no quotes. */
    record Scalar(String text, boolean plain, SourceLocation where) implements Yaml {
        public Scalar {
            where.checkText(text);
        }
    }

    record Sequence(List<Yaml> items, SourceLocation where) implements Yaml {}

    /** Entries in the order of the file. {@code keyLines} holds the place of each key. */
    record Mapping(Map<String, Yaml> entries, Map<String, SourceLocation> keyLines, SourceLocation where)
            implements Yaml {
        public static Mapping empty(SourceLocation where) {
            return new Mapping(Map.of(), Map.of(), where);
        }

        /** The value of a key, unless it is absent or left empty. */
        public Optional<Yaml> get(String key) {
            return Optional.ofNullable(entries.get(key)).filter(it -> !it.isNull());
        }

        public boolean has(String key) {
            return get(key).isPresent();
        }

        public SourceLocation at(String key) {
            return keyLines.getOrDefault(key, where);
        }

        public Optional<String> text(String key) {
            return get(key).map(it -> it.asText(key));
        }

        public <T> Optional<T> parse(String key, Function<String, T> parser) {
            return get(key).map(it -> it.as(key, parser));
        }

        public boolean flag(String key, boolean otherwise) {
            return parse(key, text -> switch (text.toLowerCase(Locale.ROOT)) {
                        case "true" -> true;
                        case "false" -> false;
                        default ->
                            throw SortieException.badInput("'" + key + "' must be true or false, not '" + text + "'");
                    })
                    .orElse(otherwise);
        }

        /** The items under a key. A single value counts as a list of one. */
        public List<Yaml> list(String key) {
            return get(key).map(Yaml::asList).orElse(List.of());
        }

        public Mapping mapping(String key) {
            return get(key).map(it -> it.asMapping(key)).orElseGet(() -> empty(at(key)));
        }

        public Mapping allowOnly(Collection<String> known, String owner) {
            for (String key : entries.keySet()) {
                if (!known.contains(key)) {
                    throw at(key).error("unknown key '" + key + "' in " + owner + Spelling.hint(key, known));
                }
            }
            return this;
        }

        public Mapping with(String key, Yaml value) {
            return overlaid(new Mapping(Map.of(key, value), Map.of(key, value.where()), where), Set.of());
        }

        public Mapping without(Collection<String> keys) {
            var rest = new LinkedHashMap<>(entries);
            keys.forEach(rest::remove);
            return new Mapping(rest, keyLines, where);
        }

        /** This mapping with another laid over it, at every depth. */
        public Mapping merged(Mapping over) {
            Mapping all = overlaid(over, Set.of());
            for (var entry : over.entries.entrySet()) {
                if (entries.get(entry.getKey()) instanceof Mapping under && entry.getValue() instanceof Mapping top) {
                    all = all.with(entry.getKey(), under.merged(top));
                }
            }
            return all;
        }

        /** This mapping with another laid over it. Under the {@code merged} keys, mappings combine entry by entry. */
        public Mapping overlaid(Mapping over, Set<String> merged) {
            var all = new LinkedHashMap<>(entries);
            var lines = new HashMap<>(keyLines);
            lines.putAll(over.keyLines);
            over.entries.forEach((key, value) -> all.merge(
                    key,
                    value,
                    (under, top) -> merged.contains(key) && under instanceof Mapping a && top instanceof Mapping b
                            ? a.overlaid(b, Set.of())
                            : top));
            return new Mapping(all, lines, over.where);
        }
    }

    default boolean isNull() {
        return this instanceof Scalar scalar
                && scalar.plain()
                && (scalar.text().isEmpty()
                        || scalar.text().equals("null")
                        || scalar.text().equals("~"));
    }

    /** Whether nothing at all was written, which for a parameter is not the same as {@code null}. */
    default boolean isLeftEmpty() {
        return this instanceof Scalar scalar && scalar.plain() && scalar.text().isEmpty();
    }

    default String asText(String name) {
        if (this instanceof Scalar scalar) {
            return scalar.text();
        }
        throw where().error("'" + name + "' must be a single value, not a "
                + (this instanceof Sequence ? "list" : "mapping") + "; put it in quotes if it holds ': ', '[' or '{'");
    }

    default <T> T as(String name, Function<String, T> parser) {
        String text = asText(name);
        return where().locate(() -> parser.apply(text));
    }

    default List<Yaml> asList() {
        return this instanceof Sequence sequence ? sequence.items() : List.of(this);
    }

    default Mapping asMapping(String name) {
        if (this instanceof Mapping mapping) {
            return mapping;
        }
        throw where().error("'" + name + "' must be a mapping, such as {name: value}; mind the space after the colon");
    }

    /** This as a parameter. */
    default Value asValue() {
        if (this instanceof Scalar scalar) {
            if (isNull() && !isLeftEmpty()) {
                return new Value(scalar.text(), Value.NULL.toJson());
            }
            return scalar.plain() ? Value.unquoted(scalar.text()) : Value.string(scalar.text());
        }
        Function<Yaml, Value> member = it -> it.isNull() ? Value.NULL : it.asValue();
        if (this instanceof Sequence sequence) {
            return new Value(
                    sequence.items().stream().map(member).map(Value::toJson).collect(Collectors.joining(",", "[", "]")),
                    true);
        }
        var members = new LinkedHashMap<String, Value>();
        asMapping("").entries().forEach((name, value) -> members.put(name, member.apply(value)));
        return new Value(Value.toJson(members), true);
    }
}
