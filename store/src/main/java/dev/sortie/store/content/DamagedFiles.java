package dev.sortie.store.content;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The folder of damaged content. A file with one wrong byte may be all that is left of a result, so it stays while it is needed. */
final class DamagedFiles {
    private final Path folder;
    private final Set<Hash> hashes = ConcurrentHashMap.newKeySet();

    DamagedFiles(Path folder) throws IOException {
        this.folder = folder;
        Disk.list(folder).stream()
                .map(it -> it.getFileName().toString())
                .filter(it -> it.matches("[0-9a-f]{64}"))
                .forEach(it -> hashes.add(new Hash(it)));
    }

    boolean contains(Hash hash) {
        return hashes.contains(hash);
    }

    List<Hash> all() {
        return List.copyOf(hashes);
    }

    synchronized void moveIn(Hash hash, Path file) throws IOException {
        Files.move(file, Disk.folder(folder).resolve(hash.hex()), StandardCopyOption.ATOMIC_MOVE);
        hashes.add(hash);
    }

    synchronized void remove(Hash hash) throws IOException {
        if (hashes.remove(hash)) {
            Files.deleteIfExists(folder.resolve(hash.hex()));
        }
    }
}
