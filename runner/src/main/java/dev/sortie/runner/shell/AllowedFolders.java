package dev.sortie.runner.shell;

import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Shell;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The folders of a machine that someone may reach. A path counts by where its links end, and so does each folder.
 *
 * @param roots absolute, or starting with {@code ~/}
 */
public record AllowedFolders(List<String> roots) {
    /** The function that {@link #script} defines. It succeeds if the absolute path that it is given is allowed. */
    public static final String TEST = "_sortie_allowed";

    /** One line of bash, so that the lines of a script that follows keep their numbers. */
    public String script() {
        return ShellScript.compact(AllowedFolders.class, "allowed.sh").replace('\n', ' ') + "_sortie_allow "
                + roots.stream().map(Shells::path).collect(Collectors.joining(" ")) + "; ";
    }

    /** One line of bash that says why and exits if a path leads elsewhere. {@code key} lists the folders in the config. */
    public String check(List<String> paths, String key) {
        // Some runtimes drop a ".." and the name before it without looking whether that is a link.
        List<String> spellings = paths.stream()
                .flatMap(it -> Stream.of(it, Path.of(it).normalize().toString()))
                .distinct()
                .toList();
        return paths.isEmpty()
                ? ""
                : "(" + script() + "_sortie_require " + Shell.quote(refusal(key)) + " " + Shells.words(spellings)
                        + ") || exit 126; ";
    }

    /** Refuses an output that the server would read through a link that leads elsewhere. */
    public void require(Walker.Found output, String key) throws IOException {
        if (!contain(output.stat().isLink() ? Disk.parent(output.file()) : output.file())) {
            throw new FileSystemException(output.file().toString(), null, "it " + refusal(key));
        }
    }

    private static String refusal(String key) {
        return "leads outside the folders under '" + key + "'; an admin has to list where its links end";
    }

    /** The same test for a file of this machine. */
    private boolean contain(Path file) throws IOException {
        Path end = file.toRealPath();
        for (String root : roots) {
            if (Files.exists(Path.of(root)) && end.startsWith(Path.of(root).toRealPath())) {
                return true;
            }
        }
        return false;
    }
}
