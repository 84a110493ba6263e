package dev.sortie.spec.importer;

import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** An importer whose files stand for an experiment. They are taken wherever an experiment file is: to run, or as an upload. */
public interface ExperimentImporter extends Importer {
    /**
     * The tree of the experiment file that this one stands for. It must depend on nothing but {@code root}, since it is
     * called again with each value changed, to find those that have no effect.
     */
    Yaml.Mapping translate(Yaml.Mapping root, ImportNotes notes);

    /** The file to run in a folder that has no {@code sortie.yaml}. */
    default Optional<String> defaultFileName() {
        return Optional.empty();
    }

    /** What of the file the experiment does not carry. */
    default List<String> notes(Yaml.Mapping root) {
        var notes = new ImportNotes();
        translate(root, notes);
        return notes.complete(
                root, (changed, unread) -> translate(changed, unread).asValue());
    }

    @Override
    default ImportResult convert(Path file, Yaml.Mapping root) {
        return new ImportResult("", YamlConverter.text(translate(root, new ImportNotes())), List.of(), notes(root));
    }

    @Override
    default Optional<String> runHelp() {
        return Optional.of(defaultFileName().orElse("a file of " + String.join(" or ", tools())));
    }
}
