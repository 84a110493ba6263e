package dev.sortie.backend;

import dev.sortie.backend.shell.AllowedFolders;
import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Shell;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Paths on a node that a task names, and the folders that they have to stay in. Only the node knows where its links lead.
 *
 * @param key the config's key that lists the folders
 */
public record NodePaths(List<String> paths, AllowedFolders allowed, String key) {

    /** One line of bash that says why and exits if a path leads elsewhere. */
    public String check() {
        // Some runtimes drop a ".." and the name before it without looking whether that is a link.
        return paths.isEmpty()
                ? ""
                : paths.stream()
                        .flatMap(it -> Stream.of(it, Path.of(it).normalize().toString()))
                        .distinct()
                        .map(it -> AllowedFolders.TEST + " " + Shell.quote(it) + " || { echo "
                                + Shell.quote(it + " " + refusal()) + " >&2; exit 1; }; ")
                        .collect(Collectors.joining("", "(" + allowed.script(), ") || exit 126; "));
    }

    /** Refuses an output that the server would read through a link that leads elsewhere. */
    public void require(Walker.Found output) throws IOException {
        if (!allowed.contain(output.stat().isLink() ? Disk.parent(output.file()) : output.file())) {
            throw new FileSystemException(output.file().toString(), null, "it " + refusal());
        }
    }

    private String refusal() {
        return "leads outside the folders under '" + key + "'; an admin has to list where its links end";
    }
}
