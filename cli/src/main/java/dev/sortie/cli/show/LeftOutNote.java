package dev.sortie.cli.show;

import dev.sortie.files.snapshot.IgnoreRules;
import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.FailureGroup;
import java.io.File;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Says that tasks failed for want of a path which the experiment's folder has and their snapshot does not. */
final class LeftOutNote {
    private LeftOutNote() {}

    static Optional<String> of(FailureGroup.Lacked lacked, Path folder) {
        // Unlike a Path, a File takes any text from a log, also one that this locale can't encode.
        List<String> here = lacked.paths().stream()
                .filter(it -> new File(folder.toFile(), it).exists())
                .toList();
        for (String path : lacked.defaultFiles() ? here : List.<String>of()) {
            Optional<Path> rules = fileThatIgnores(folder, path);
            if (rules.isPresent()) {
                return Optional.of(note(
                        folder,
                        path,
                        "was left out of the snapshot, because " + folder.relativize(rules.get()) + " matches it"));
            }
        }
        return here.stream()
                .findFirst()
                .map(path -> note(
                        folder,
                        path,
                        lacked.defaultFiles()
                                ? "is in the experiment's folder, but not in the run's snapshot"
                                : "is in the experiment's folder, but not among the step's files"));
    }

    private static Optional<Path> fileThatIgnores(Path folder, String path) {
        try {
            return IgnoreRules.fileThatIgnores(folder, path);
        } catch (SortieException | UncheckedIOException e) {
            // The rules have been damaged since the snapshot. The note holds without them.
            return Optional.empty();
        }
    }

    private static String note(Path folder, String path, String what) {
        String word = Shell.quote(path) + "=" + Shell.quote(path);
        return path + (Files.isDirectory(folder.resolve(path)) ? "/ " : " ") + what + ". A retry would lack it too.\n"
                + "List it under the step's 'inputs', or give a command --input " + word + ", and run again.";
    }
}
