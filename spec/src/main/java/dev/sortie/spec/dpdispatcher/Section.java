package dev.sortie.spec.dpdispatcher;

import dev.sortie.model.Quantities;
import dev.sortie.model.Spelling;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Where;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One object of a file. It remembers which keys were asked for, so that none is passed over without a word. */
final class Section {
    private static final int MAX_REFERENCES = 10;

    final Yaml.Mapping mapping;
    private final List<String> notes;
    private final Set<String> known = new LinkedHashSet<>();
    private final List<Section> parts = new ArrayList<>();

    /** Keys that start with an underscore are comments, and {@code $ref} names a file to take further keys from. */
    Section(Yaml.Mapping written, List<String> notes) {
        Yaml.Mapping whole = written;
        for (int depth = 0; whole.has("$ref"); depth++) {
            Where at = whole.at("$ref");
            String name = whole.text("$ref").orElseThrow();
            if (depth == MAX_REFERENCES) {
                throw at.error("'$ref' leads through more than " + MAX_REFERENCES + " files, or in a circle");
            }
            Path beside = Path.of(at.file()).resolveSibling(name);
            Path file = Files.exists(beside) ? beside : Path.of(name);
            whole = at.locate(() -> JsonReader.readEither(file, file.toString()))
                    .overlaid(whole.without(List.of("$ref")), Set.of());
        }
        mapping = whole.without(whole.entries().keySet().stream()
                .filter(it -> it.startsWith("_"))
                .toList());
        this.notes = notes;
    }

    Section section(String key) {
        known.add(key);
        return part(mapping.mapping(key));
    }

    Section part(Yaml.Mapping inner) {
        var part = new Section(inner, notes);
        parts.add(part);
        return part;
    }

    Optional<Yaml> get(String key) {
        known.add(key);
        return mapping.get(key);
    }

    /** Empty text counts as none. */
    Optional<String> text(String key) {
        return get(key).map(it -> it.asText(key)).filter(it -> !it.isEmpty());
    }

    String required(String key) {
        return text(key)
                .orElseThrow(() -> mapping.where()
                        .error("'" + key + "' is missing here"
                                + mapping.entries().keySet().stream()
                                        .filter(it -> !it.equals(key))
                                        .filter(it ->
                                                Spelling.hint(it, List.of(key)).contains("did you mean"))
                                        .findFirst()
                                        .map(it -> "; is '" + it + "' a misspelling?")
                                        .orElse("")));
    }

    int number(String key, int least, int otherwise) {
        return get(key).map(it ->
                        it.as(key, text -> Quantities.integer(text.replaceFirst("\\.0*$", ""), least, 100_000)))
                .orElse(otherwise);
    }

    boolean flag(String key, boolean otherwise) {
        known.add(key);
        return mapping.flag(key, otherwise);
    }

    List<Yaml> list(String key) {
        known.add(key);
        return mapping.list(key);
    }

    List<String> texts(String key) {
        return list(key).stream().map(it -> it.asText(key)).toList();
    }

    /** Says that a key, if it is given, is not carried over. */
    void drop(String key, String why) {
        get(key).ifPresent(it -> note(key, "'" + key + "': " + why));
    }

    void note(String key, String text) {
        notes.add(mapping.at(key) + ": " + text);
    }

    /** The keys that nothing has asked for yet. */
    List<String> unread() {
        return mapping.entries().keySet().stream()
                .filter(it -> !known.contains(it))
                .toList();
    }

    /** For what is wholly given up, or read elsewhere. */
    void skipRest() {
        known.addAll(mapping.entries().keySet());
    }

    /** Names the keys that nothing has asked for, here and below. */
    void noteRest() {
        for (String key : unread()) {
            String hint = Spelling.hint(key, known);
            note(key, "'" + key + "': Sortie has nothing like it" + (hint.contains("did you mean") ? hint : ""));
        }
        parts.forEach(Section::noteRest);
    }
}
