package dev.sortie.pool;

import dev.sortie.model.SortieException;
import java.util.List;

/** Paths on a node that a task names, and the folders under its team's {@code allow}, in which their links have to end. */
public record NodePaths(List<String> paths, List<String> allowed) {
    public static final String KEY = "allow";

    /** A runtime would read what follows a colon or a comma as another path, which nothing has checked. */
    public static void checkMountable(String path, String step) {
        if (path.contains(":") || path.contains(",")) {
            throw SortieException.badInput(
                    "step '" + step + "' gives its container " + path + ", which can't hold ':' or ','; rename it");
        }
    }
}
