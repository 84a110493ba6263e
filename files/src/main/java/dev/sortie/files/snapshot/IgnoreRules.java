package dev.sortie.files.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Disk;
import dev.sortie.files.Text;
import dev.sortie.files.Walker;
import dev.sortie.model.SortieException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jgit.ignore.IgnoreNode;

/** The {@code .gitignore} and {@code .sortieignore} files of a folder and its subfolders, and of its repository above it. */
final class IgnoreRules {
    private final Path top;
    private final Map<Path, List<IgnoreNode>> rules = new HashMap<>();

    IgnoreRules(Path root) {
        Path repository = root;
        while (repository != null && !Files.exists(repository.resolve(".git"))) {
            repository = repository.getParent();
        }
        top = requireNonNullElse(repository, root);
        if (!top.equals(root) && ignoredFromAbove(root)) {
            // The user runs from here all the same, so the rules that hide this folder are not meant for its files.
            for (Path above = root.getParent(); above != null; above = above.getParent()) {
                rules.put(above, List.of());
            }
        }
    }

    boolean ignores(Walker.Found found) {
        return ignores(found.file(), found.stat().isFolder());
    }

    private boolean ignoredFromAbove(Path root) {
        return Stream.iterate(root, it -> !it.equals(top), Disk::parent).anyMatch(it -> ignores(it, true));
    }

    /** The nearest rule wins, and in one folder {@code .sortieignore} wins. */
    private boolean ignores(Path file, boolean isFolder) {
        for (Path folder = file.getParent(); folder != null && folder.startsWith(top); folder = folder.getParent()) {
            for (IgnoreNode node : rules.computeIfAbsent(folder, IgnoreRules::read)) {
                Boolean ignored = node.checkIgnored(folder.relativize(file).toString(), isFolder);
                if (ignored != null) {
                    return ignored;
                }
            }
        }
        return false;
    }

    private static List<IgnoreNode> read(Path folder) {
        var nodes = new ArrayList<IgnoreNode>();
        for (String name : List.of(".sortieignore", ".gitignore")) {
            Path file = folder.resolve(name);
            try {
                if (Files.isRegularFile(file)) {
                    var node = new IgnoreNode();
                    String text = Text.lenient(Files.readAllBytes(file));
                    if (text.indexOf('\0') >= 0) {
                        throw SortieException.badInput(file + " is not UTF-8 text; save it as UTF-8");
                    }
                    node.parse(new ByteArrayInputStream(text.getBytes(UTF_8)));
                    nodes.add(node);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return nodes;
    }
}
