package dev.sortie.files.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.files.Walker;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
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
    private final FileHasher hasher;

    HashCache(Home home, Path folder, FileHasher hasher) {
        this.hasher = hasher;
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
        var distinct = new LinkedHashMap<Path, Walker.Found>();
        files.forEach(it -> distinct.putIfAbsent(it.file(), it));
        var hashes = new HashMap<Path, Hash>();
        var unknown = new ArrayList<Walker.Found>();
        distinct.forEach((file, found) -> Optional.ofNullable(known.get(key(found.stat())))
                .ifPresentOrElse(hash -> hashes.put(file, hash), () -> unknown.add(found)));
        if (unknown.isEmpty()) {
            return hashes;
        }
        Map<String, Long> filesBySize = Stream.concat(
                        known.keySet().stream(), unknown.stream().map(it -> key(it.stat())))
                .collect(Collectors.groupingBy(HashCache::size, Collectors.counting()));
        Iterator<Hash> read = hasher.hash(unknown, it -> filesBySize.getOrDefault(size(key(it.stat())), 0L) == 1)
                .iterator();
        unknown.forEach(it -> hashes.put(it.file(), read.next()));
        var text = new StringBuilder();
        distinct.forEach((file, found) -> text.append(
                found.stat().changedAfter(settled) ? "" : hashes.get(file) + " " + key(found.stat()) + "\n"));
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

    /** The second field of a key. */
    private static String size(String key) {
        int from = key.indexOf(':') + 1;
        return key.substring(from, Math.max(from, key.indexOf(':', from)));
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
