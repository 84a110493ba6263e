package dev.sortie.files;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.UUID;

/** Removes a tree of any depth. Folders far down are first moved to its top, since a path can't be of any length. */
final class TreeRemover {
    private static final int MOST_CHARACTERS_DOWN = 500;

    private final Path top;
    private final int longest;
    private final Queue<Path> lifted = new ArrayDeque<>(1);

    TreeRemover(Path top) {
        this.top = top;
        this.longest = top.toString().length() + MOST_CHARACTERS_DOWN;
    }

    /**
     * First tries it as a file or an empty folder. The old API needs no look at it and throws nothing, which makes it cheaper,
     * but takes only valid names.
     */
    void removeAny(Path path) throws IOException {
        File plain = path.toFile();
        if (plain.getPath().indexOf('\uFFFD') >= 0 || !plain.delete()) {
            remove(path);
        }
    }

    void remove(Path path) throws IOException {
        Stat found = Stat.of(path, LinkOption.NOFOLLOW_LINKS).orElse(null);
        if (found == null) {
            return;
        }
        if (found.isFolder()) {
            if ((found.permissions() & 0700) != 0700) {
                Disk.setMode(path, 0700);
            }
            if (path.toString().length() > longest) {
                lifted.add(Files.move(path, top.resolve(UUID.randomUUID().toString())));
                return;
            }
            for (Path entry : Disk.list(path)) {
                removeAny(entry);
            }
            while (path.equals(top) && !lifted.isEmpty()) {
                remove(lifted.remove());
            }
        }
        Files.deleteIfExists(path);
    }
}
