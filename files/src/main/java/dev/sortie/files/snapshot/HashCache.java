package dev.sortie.files.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.files.Walker;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Hashes files in parallel, and remembers the hashes so that the next submission reads only what has changed. */
final class HashCache {
    /** A file changed this recently could change again without its times showing it, so it is not remembered. */
    private static final Duration TOO_RECENT = Duration.ofSeconds(2);

    private final Path memory;

    HashCache(Home home, Path folder) {
        memory = home.root()
                .resolve("hashes")
                .resolve(Hash.ofParts(List.of(folder.toString())).hex());
    }

    Map<Path, Hash> of(List<Walker.Found> files) throws IOException {
        if (files.isEmpty()) {
            return Map.of();
        }
        Map<String, Hash> known = loadCached();
        Instant settled = Instant.now().minus(TOO_RECENT);
        var distinct = new LinkedHashMap<Path, Stat>();
        files.forEach(it -> distinct.putIfAbsent(it.file(), it.stat()));
        var hashes = new HashMap<Path, Hash>();
        var unknown = new ArrayList<Path>();
        distinct.forEach((file, stat) -> Optional.ofNullable(known.get(key(stat)))
                .ifPresentOrElse(hash -> hashes.put(file, hash), () -> unknown.add(file)));
        if (unknown.isEmpty()) {
            return hashes;
        }
        Iterator<Hash> read = Threads.map(unknown, Disk::hash).iterator();
        unknown.forEach(file -> hashes.put(file, read.next()));
        var text = new StringBuilder();
        distinct.forEach((file, stat) ->
                text.append(stat.changedAfter(settled) ? "" : hashes.get(file) + " " + key(stat) + "\n"));
        try {
            Disk.privateFolder(Disk.parent(Disk.parent(memory)));
            Disk.folder(Disk.parent(memory));
            Disk.publish(memory, 0, text.toString());
        } catch (IOException ignored) {
            // Without the memory the next submission is only slower.
        }
        return hashes;
    }

    private static String key(Stat stat) {
        return stat.device() + ":" + stat.stamp();
    }

    private Map<String, Hash> loadCached() {
        try (Stream<String> lines = Files.lines(memory, ISO_8859_1)) {
            return lines.filter(it -> it.indexOf(' ') == 64)
                    .collect(
                            Collectors.toMap(it -> it.substring(65), it -> new Hash(it.substring(0, 64)), (a, b) -> a));
        } catch (IOException | UncheckedIOException | SortieException e) {
            return Map.of();
        }
    }
}
