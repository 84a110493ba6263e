package dev.sortie.cli.show;

import dev.sortie.files.SecretFiles;
import dev.sortie.files.Text;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Says which files of its code a run's archive lacks. */
public final class OmittedFilesNote {
    private OmittedFilesNote() {}

    public static void report(RunId run, Path archive, Terminal terminal) throws IOException {
        try (var zip = new ZipFile(archive.toFile())) {
            ZipEntry list = zip.getEntry(run + "/" + SecretFiles.LIST);
            if (list != null) {
                List<String> paths = Text.lenient(zip.getInputStream(list).readAllBytes())
                        .lines()
                        .toList();
                terminal.note("Left out, as they may hold passwords or keys: " + ShortForms.some(paths, paths.size())
                        + ". " + SecretFiles.LIST
                        + " in the archive lists them, and --with FILE adds one that is harmless.");
            }
        }
    }
}
