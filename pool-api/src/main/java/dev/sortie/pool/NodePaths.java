package dev.sortie.pool;

import java.util.List;

/** Paths on a node that a task names, and the folders under its team's {@code allow}, in which their links have to end. */
public record NodePaths(List<String> paths, List<String> allowed) {
    public static final String KEY = "allow";
}
