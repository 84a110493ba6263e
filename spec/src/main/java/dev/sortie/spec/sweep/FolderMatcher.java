package dev.sortie.spec.sweep;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.Walker;
import dev.sortie.files.delivery.ResultsFolder;
import dev.sortie.model.Glob;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Origin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Finds the folders that a step is swept over. */
public final class FolderMatcher {
    private static final Pattern DIGITS = Pattern.compile("\\d{1,18}");

    private FolderMatcher() {}

    public static String one(Path root, String path) {
        Path folder = root.resolve(Home.expand(path)).normalize();
        if (!Files.isDirectory(folder)) {
            throw SortieException.badInput("there is no folder '" + path + "' in " + root);
        }
        return folder.equals(root) ? "." : root.relativize(folder).toString();
    }

    /**
     * The matches, relative to the root, with numbers in their names counted as numbers. As in a shell, a wildcard
     * passes over hidden folders. Results folders never match.
     */
    public static List<String> matching(Path root, String pattern, Path out) {
        Path whole = Home.expand(pattern).normalize();
        Path base = whole.isAbsolute() ? whole.getRoot() : root;
        int literal = 0;
        for (; literal < whole.getNameCount() && Files.isDirectory(base.resolve(whole.getName(literal))); literal++) {
            base = base.resolve(whole.getName(literal));
        }
        if (literal == whole.getNameCount()) {
            return List.of(one(root, base.toString()));
        }
        var glob = new Glob(whole.subpath(literal, whole.getNameCount()).toString());
        boolean hidden = glob.parts().stream().anyMatch(it -> it.startsWith("."));
        Walker.Filter wanted = found -> {
            String name = found.file().getFileName().toString();
            return found.stat().isFolder()
                    && (hidden || !name.startsWith("."))
                    && !name.equals(Origin.RESULTS_FOLDER)
                    && !found.file().normalize().equals(out)
                    && !Files.exists(found.file().resolve(ResultsFolder.MARKER));
        };
        try {
            var sorted = new TreeMap<String, String>();
            for (Walker.Found found : Walker.match(base, glob, false, wanted)) {
                String path = root.relativize(found.file().normalize()).toString();
                if (found.stat().isFolder()) {
                    sorted.put(
                            DIGITS.matcher(path)
                                            .replaceAll(it ->
                                                    "0".repeat(18 - it.group().length()) + it.group()) + "\0" + path,
                            path);
                }
            }
            if (sorted.isEmpty()) {
                throw SortieException.badInput("no folder in " + root + " matches '" + pattern + "'");
            }
            return List.copyOf(sorted.values());
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, pattern));
        }
    }
}
