package dev.sortie.spec.importer;

import dev.sortie.model.SortieException;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lists what a translation of another tool's files does not carry over. A translation explains the keys that it knows it
 * drops. Every other value is then changed in turn and the files are translated again, and a value that never changes the
 * result is listed too. So no key can be lost in silence, whatever the translation reads or forgets.
 */
public final class ImportNotes {
    /** Each value costs a translation, so the time grows with the square of their number. */
    private static final int MAX_VALUES = 2000;

    /** Translates a file. The result must hold all that is carried over, secrets too, and be comparable with {@code equals}. */
    public interface Translation {
        Object of(Yaml.Mapping file, ImportNotes notes);
    }

    /** A part of a file, and what the file is with another part in its place. */
    private record Place(String path, SourceLocation where, Yaml value, UnaryOperator<Yaml> replaced) {}

    private final Map<Path, Yaml.Mapping> files;
    private final Set<String> notes = new LinkedHashSet<>();
    private final Set<Yaml> explained = Collections.newSetFromMap(new IdentityHashMap<>());

    public ImportNotes() {
        this(Map.of());
    }

    private ImportNotes(Map<Path, Yaml.Mapping> files) {
        this.files = new LinkedHashMap<>(files);
    }

    /** Reads a further file that the first one refers to, whose values are then accounted for as well. */
    public Yaml.Mapping read(Path file) {
        return files.computeIfAbsent(file, it -> JsonReader.readEither(it, it.toString()));
    }

    public void add(SourceLocation where, String note) {
        notes.add(where + ": " + note);
    }

    /** Says why a key is not carried over, if it is there. */
    public void drop(Yaml.Mapping owner, String key, String why) {
        owner.get(key).ifPresent(value -> {
            add(owner.at(key), "'" + key + "': " + why);
            explain(value);
        });
    }

    /** Marks a comment, or what another note covers. Merging makes new mappings, so their values are marked too. */
    public void explain(Yaml value) {
        if (!explained.add(value)) {
            return;
        }
        if (value instanceof Yaml.Mapping mapping) {
            mapping.entries().values().forEach(this::explain);
        } else if (value instanceof Yaml.Sequence list) {
            list.items().forEach(this::explain);
        }
    }

    /** The notes so far, and one for each value that has no effect. These must be the notes of translating this very file. */
    public List<String> complete(Yaml.Mapping file, Translation translation) {
        Object result = translation.of(file, new ImportNotes(files));
        var search = new Search();
        search.addUnused(file, changed -> !result.equals(translation.of(changed, new ImportNotes(files))));
        files.forEach((path, other) -> search.addUnused(other, changed -> {
            var probe = new ImportNotes(files);
            probe.files.put(path, changed);
            return !result.equals(translation.of(file, probe));
        }));
        return List.copyOf(notes);
    }

    private final class Search {
        private int tried;

        void addUnused(Yaml.Mapping file, Predicate<Yaml.Mapping> differs) {
            List<Place> top = parts(new Place("", file.where(), file, UnaryOperator.identity()));
            top.forEach(this::count);
            for (Place part : top) {
                var unused = new ArrayList<Place>();
                collect(part, differs, unused);
                unused.forEach(it -> add(it.where(), "'" + it.path() + "': it has no effect in Sortie"));
            }
        }

        private void count(Place place) {
            if (++tried > MAX_VALUES) {
                throw place.where().error("a file to import may hold " + MAX_VALUES + " values; split it");
            }
            parts(place).forEach(this::count);
        }

        /** Returns whether any of it is carried over or explained. If none is, it is listed as a whole. */
        private boolean collect(Place place, Predicate<Yaml.Mapping> differs, List<Place> unused) {
            if (explained.contains(place.value())) {
                return true;
            }
            if (place.value() instanceof Yaml.Scalar scalar) {
                if (scalar.isNull() || scalar.text().isEmpty()) {
                    return false;
                }
                boolean used = hasEffect(place, scalar, differs);
                unused.addAll(used ? List.of() : List.of(place));
                return used;
            }
            var inside = new ArrayList<Place>();
            boolean used = false;
            for (Place part : parts(place)) {
                used |= collect(part, differs, inside);
            }
            unused.addAll(used || inside.isEmpty() ? inside : List.of(place));
            return used;
        }

        /** A value that every change makes invalid is one of a few words, and has been acted on. */
        private boolean hasEffect(Place place, Yaml.Scalar value, Predicate<Yaml.Mapping> differs) {
            boolean allInvalid = true;
            for (String other : alternatives(value.text())) {
                try {
                    if (differs.test(place.replaced()
                            .apply(new Yaml.Scalar(other, value.plain(), value.where()))
                            .asMapping("the file"))) {
                        return true;
                    }
                    allInvalid = false;
                } catch (SortieException invalid) {
                    // The next one may be valid.
                }
            }
            return allInvalid;
        }

        private List<Place> parts(Place whole) {
            var parts = new ArrayList<Place>();
            if (explained.contains(whole.value())) {
                return parts;
            }
            if (whole.value() instanceof Yaml.Mapping mapping) {
                mapping.entries().forEach((key, value) -> {
                    if (!key.startsWith("_comment")) {
                        parts.add(new Place(
                                whole.path().isEmpty() ? key : whole.path() + "." + key,
                                mapping.at(key),
                                value,
                                other -> whole.replaced().apply(mapping.with(key, other))));
                    }
                });
            } else if (whole.value() instanceof Yaml.Sequence list) {
                IntStream.range(0, list.items().size())
                        .forEach(i -> parts.add(new Place(
                                whole.path() + "[" + i + "]",
                                list.items().get(i).where(),
                                list.items().get(i),
                                other -> {
                                    var items = new ArrayList<>(list.items());
                                    items.set(i, other);
                                    return whole.replaced().apply(new Yaml.Sequence(items, list.where()));
                                })));
            }
            return parts;
        }
    }

    /** Other values of the same type. A number may be rounded or be a flag, so it gets several. */
    private static List<String> alternatives(String text) {
        if (text.matches("(?i)true|false")) {
            return List.of(Boolean.toString(!Boolean.parseBoolean(text)));
        }
        if (!text.matches("-?\\d{1,18}(\\.\\d{1,18})?")) {
            return List.of(text + "x", "x");
        }
        var number = new BigDecimal(text);
        // Zero often switches something off, which says nothing of whether an amount is carried over.
        BigDecimal less = number.compareTo(BigDecimal.ONE) == 0
                ? BigDecimal.ZERO
                : number.divide(BigDecimal.valueOf(2), RoundingMode.UP);
        return Stream.of(number.add(BigDecimal.ONE), less, new BigDecimal("997"), new BigDecimal("0.5"))
                .filter(it -> it.compareTo(number) != 0)
                .map(BigDecimal::toPlainString)
                .toList();
    }
}
