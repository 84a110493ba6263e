package dev.sortie.runner.remote;

import dev.sortie.files.Disk;
import dev.sortie.pool.Launch;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.List;

/** Copies what running attempts have added to their logs and metrics. */
final class LiveLogs {
    private static final int MOST_PER_LOOK = 8 << 20;

    private LiveLogs() {}

    /** Returns whether more is waiting. */
    static boolean follow(NodeFolder site, List<Launch> running) throws IOException {
        var files = new LinkedHashMap<String, Path>();
        for (Launch launch : running) {
            files.put(NodeFolder.log(launch), launch.log());
            files.put(NodeFolder.metrics(launch), launch.metrics());
        }
        long room = MOST_PER_LOOK;
        for (String line : site.run("wc -c " + String.join(" ", files.keySet()) + " 2>/dev/null; true")
                .lines()
                .toList()) {
            String[] parts = line.strip().split(" +", 2);
            Path local = parts.length == 2 ? files.get(parts[1]) : null;
            long have = local == null ? 0 : local.toFile().length();
            long more = local == null ? 0 : Math.min(Long.parseLong(parts[0]) - have, MOST_PER_LOOK / 2);
            if (local != null && more > 0) {
                byte[] added = site.shells()
                        .bytes(site.script(
                                "exec 2>/dev/null; tail -c +" + (have + 1) + " " + parts[1] + " | head -c " + more));
                append(local, have, added);
                room -= added.length;
            }
        }
        return room <= MOST_PER_LOOK / 2;
    }

    /** Puts the finished file in place of the copy so far. */
    static void replace(Path file, InputStream whole) throws IOException {
        Disk.folder(Disk.parent(file));
        Path arrived = Disk.temporaryBeside(file);
        try {
            Files.copy(whole, arrived);
            synchronized (LiveLogs.class) {
                Files.move(arrived, file, StandardCopyOption.ATOMIC_MOVE);
            }
        } finally {
            Files.deleteIfExists(arrived);
        }
    }

    /** Does nothing if the finished file has arrived meanwhile. */
    private static synchronized void append(Path file, long at, byte[] added) throws IOException {
        if (file.toFile().length() == at) {
            Disk.folder(Disk.parent(file));
            Files.write(file, added, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        }
    }
}
