package dev.sortie.importers.dpdispatcher;

import dev.sortie.model.Quantities;
import dev.sortie.model.Spelling;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One object of a file. It remembers which keys were asked for, so that a misspelt one can be told what it was meant to be. */
final class DpSection {
    private static final int MAX_REFERENCES = 10;

    final Yaml.Mapping mapping;
    private final ImportNotes notes;
    private final Set<String> known = new LinkedHashSet<>();
    private final List<DpSection> parts = new ArrayList<>();

    /** Keys that start with an underscore are comments, and {@code $ref} names a file to take further keys from. */
    DpSection(Yaml.Mapping written, ImportNotes notes) {
        Yaml.Mapping whole = written;
        for (int depth = 0; whole.has("$ref"); depth++) {
            SourceLocation at = whole.at("$ref");
            String name = whole.text("$ref").orElseThrow();
            if (depth == MAX_REFERENCES) {
                throw at.error("'$ref' leads through more than " + MAX_REFERENCES + " files, or in a circle");
            }
            Path beside = Path.of(at.file()).resolveSibling(name);
            Path file = Files.exists(beside) ? beside : Path.of(name);
            whole = at.locate(() -> notes.read(file)).overlaid(whole.without(List.of("$ref")), Set.of());
        }
        List<String> comments = whole.entries().keySet().stream()
                .filter(it -> it.startsWith("_"))
                .toList();
        comments.stream().map(whole::get).flatMap(Optional::stream).forEach(notes::explain);
        mapping = whole.without(comments);
        this.notes = notes;
    }

    DpSection section(String key) {
        known.add(key);
        return part(mapping.mapping(key));
    }

    DpSection part(Yaml.Mapping inner) {
        var part = new DpSection(inner, notes);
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
                                        .filter(it -> Spelling.closest(it, List.of(key))
                                                .isPresent())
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
        known.add(key);
        notes.drop(mapping, key, why);
    }

    void note(String key, String text) {
        notes.add(mapping.at(key), text);
    }

    /** Marks a part of this object that a note covers. */
    void explain(Yaml part) {
        notes.explain(part);
    }

    /** The keys that nothing has asked for yet. */
    List<String> unread() {
        return mapping.entries().keySet().stream()
                .filter(it -> !known.contains(it))
                .toList();
    }

    /** For what is wholly given up, with a note of its own. */
    void skipRest() {
        notes.explain(mapping);
        known.addAll(mapping.entries().keySet());
    }

    /** Names the keys that nothing has asked for, here and below. */
    void noteRest() {
        for (String key : unread()) {
            notes.drop(
                    mapping,
                    key,
                    "Sortie has nothing like it"
                            + Spelling.closest(key, known)
                                    .map(it -> "; did you mean '" + it + "'?")
                                    .orElse(""));
        }
        parts.forEach(DpSection::noteRest);
    }
}
