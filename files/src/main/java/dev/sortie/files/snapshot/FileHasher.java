package dev.sortie.files.snapshot;

import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Hash;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;

/** Reads the files of a snapshot whose hashes are not remembered. */
public interface FileHasher {
    FileHasher PLAIN = (files, probablyNew) -> Threads.map(files, it -> Disk.hash(it.file()));

    /**
     * Returns the hashes in the order of the files.
     *
     * @param probablyNew false for a file that has the size of another, or of one hashed before, and so may be a copy of it
     */
    List<Hash> hash(List<Walker.Found> files, Predicate<Walker.Found> probablyNew) throws IOException;
}
