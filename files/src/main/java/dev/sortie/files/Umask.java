package dev.sortie.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sortie.model.Tree;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The permissions that a shell withholds from the group and from others. A process has only one umask, and the server writes
 * for many shells, so this sets by hand what the system would.
 *
 * @param bits null if no shell has a say, as for a run from the web interface. Files then keep their stored permissions
 */
public record Umask(@Nullable Integer bits) {
    public static final Umask UNSTATED = new Umask(null);

    private static final int SET_GROUP_ID = 02000;

    /** Read at first use. Java can't change it later. */
    private static final class Own {
        static final Umask UMASK = read();
    }

    public Umask {
        // The owner's bits are dropped, since Sortie has to read and replace what it writes.
        bits = bits == null ? null : bits & 077;
    }

    /** From what the shell's {@code umask} prints. */
    public static Umask parse(String octal) {
        return new Umask(Integer.parseInt(octal.strip(), 8));
    }

    public static Umask ofThisProcess() {
        return Own.UMASK;
    }

    /** Withholds what either does. */
    public Umask and(@Nullable Integer other) {
        return other == null ? this : new Umask(bits == null ? other : bits | other);
    }

    /** As {@code cp} does, this takes permissions away and adds none. */
    public Tree applyTo(Tree tree) {
        if (bits == null) {
            return tree;
        }
        int kept = ~bits;
        return new Tree(tree.entries().stream()
                .map(it -> it.link() != null ? it : new Tree.Entry(it.path(), it.hash(), it.size(), it.mode() & kept))
                .toList());
    }

    /** The mode to give {@link Disk#publish} for a new file. */
    public int fileMode() {
        return bits == null || equals(ofThisProcess()) ? 0 : 0666 & ~bits;
    }

    /** Makes a folder with any missing parents. Those that exist stay as they are. */
    public Path folder(Path folder) throws IOException {
        // Where the system can be left to it, a parent's default ACL applies as it does for any other program.
        if (bits == null || equals(ofThisProcess()) || Files.isDirectory(folder)) {
            return Disk.folder(folder);
        }
        folder(Disk.parent(folder));
        try {
            Files.createDirectory(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (FileAlreadyExistsException e) {
            if (Files.isDirectory(folder)) {
                return folder;
            }
            throw e;
        }
        // A group's shared folder hands this bit down, and a plain change of permissions would clear it.
        int inherited = Stat.of(folder).map(it -> it.mode() & SET_GROUP_ID).orElse(0);
        Files.setAttribute(folder, "unix:mode", inherited | (0777 & ~bits));
        return folder;
    }

    /** Linux tells it in a file. Elsewhere a shell has to be asked, which takes longer. */
    private static Umask read() {
        try {
            Path status = Path.of("/proc/self/status");
            for (String line : Files.isReadable(status) ? Files.readAllLines(status, ISO_8859_1) : List.<String>of()) {
                if (line.startsWith("Umask:")) {
                    return parse(line.substring("Umask:".length()));
                }
            }
            try (InputStream in =
                    new ProcessBuilder("/bin/sh", "-c", "umask").start().getInputStream()) {
                return parse(new String(in.readAllBytes(), ISO_8859_1));
            }
        } catch (IOException | NumberFormatException e) {
            return UNSTATED;
        }
    }
}
