package dev.sortie.runner.local;

import dev.sortie.model.Glob;
import dev.sortie.model.Tree;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Sees what another machine has just written. For up to a minute NFS answers from its memory whether a name exists, and
 * how long a file is. Opening the folder, or the file, makes it ask again.
 */
public final class SharedDisk {

    private SharedDisk() {}

    /** Defines the bash function {@code afresh PATH...}, which does what {@link #lookAfresh} does. */
    public static ShellScript afreshFunction() {
        return ShellScript.of(SharedDisk.class, "afresh.sh");
    }

    /** A folder must come before what is in it. */
    public static void lookAfresh(Path path) {
        try {
            if (Files.isDirectory(path) || Files.isRegularFile(path)) {
                FileChannel.open(path).close();
            }
        } catch (IOException ignored) {
            // Whoever reads it next reports that.
        }
    }

    /** The paths in a workspace that lead to where its outputs are looked for, from the workspace itself on. */
    public static List<String> waysTo(List<Glob> outputs) {
        var ways = new ArrayList<>(List.of(""));
        for (Glob output : outputs) {
            String way = "";
            for (String part : output.fixedStart().split("/", -1)) {
                way = Tree.join(way, part);
                ways.add(way);
            }
        }
        return ways.stream().distinct().toList();
    }
}
