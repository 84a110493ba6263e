package dev.sortie.files.snapshot;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Says what git tracks. The nearest repository answers for a path, and its index is read only when it is first asked. */
final class TrackedFiles {
    /** How much of a path git tracks. */
    enum Extent {
        NOTHING,
        /** It is a folder with tracked files somewhere in it. */
        PART,
        /** It is a tracked file, link or submodule. */
        WHOLE
    }

    private record Repository(Path top, List<String> sortedPaths) {}

    private final Map<Path, Optional<Repository>> byFolder = new HashMap<>();

    Extent of(Path file) {
        Path folder = file.getParent();
        Repository repository = folder == null ? null : around(folder).orElse(null);
        if (repository == null) {
            return Extent.NOTHING;
        }
        List<String> paths = repository.sortedPaths();
        String path = repository.top().relativize(file).toString();
        if (Collections.binarySearch(paths, path) >= 0) {
            return Extent.WHOLE;
        }
        // A sparse index lists a folder that is not checked out as "NAME/", and git ignores what else is put there.
        int next = -Collections.binarySearch(paths, path + "/") - 1;
        return next >= 0 && next < paths.size() && paths.get(next).startsWith(path + "/")
                ? Extent.PART
                : Extent.NOTHING;
    }

    private Optional<Repository> around(Path folder) {
        if (!byFolder.containsKey(folder)) {
            Path parent = folder.getParent();
            byFolder.put(
                    folder,
                    Files.exists(folder.resolve(".git"))
                            ? Optional.of(read(folder))
                            : parent == null ? Optional.empty() : around(parent));
        }
        return requireNonNull(byFolder.get(folder));
    }

    private static Repository read(Path top) {
        try {
            return new Repository(top, GitIndex.paths(top).stream().sorted().toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
