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

    /** The part of a path that does not exist yet is taken as it is written. The dot keeps a name's last newline. */
    private static final String FUNCTIONS = """
            _sortie_resolve() {
              local p=$1 rest=;
              while [[ $p == /?* && ! -e $p && ! -L $p ]]; do rest=/${p##*/}$rest; p=${p%/*}; done;
              [[ $rest/ != */../* ]] && p=$(command -p readlink -f -- "${p:-/}" && echo .) || return;
              p=${p%?.}; _sortie_end=${p%/}$rest;
            };
            _sortie_allowed() {
              local root;
              _sortie_resolve "$1" || return;
              for root in "${_sortie_roots[@]}"; do [[ $_sortie_end/ != "$root"/* ]] || return 0; done;
              return 1;
            };
            _sortie_roots=();
            """.replaceAll("\\n *", " ");

    /** One line of bash, so that the lines of a script that follows keep their numbers. */
    public String script() {
        return FUNCTIONS
                + roots.stream()
                        .map(it -> "! _sortie_resolve " + Shells.path(it) + " || _sortie_roots+=(\"$_sortie_end\"); ")
                        .collect(Collectors.joining());
    }

    /** One line of bash that says why and exits if a path leads elsewhere. {@code key} lists the folders in the config. */
    public String check(List<String> paths, String key) {
        // Some runtimes drop a ".." and the name before it without looking whether that is a link.
        return paths.isEmpty()
                ? ""
                : paths.stream()
                        .flatMap(it -> Stream.of(it, Path.of(it).normalize().toString()))
                        .distinct()
                        .map(it -> TEST + " " + Shell.quote(it) + " || { echo " + Shell.quote(it + " " + refusal(key))
                                + " >&2; exit 1; }; ")
                        .collect(Collectors.joining("", "(" + script(), ") || exit 126; "));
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
