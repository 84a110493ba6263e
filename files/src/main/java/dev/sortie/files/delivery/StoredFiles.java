package dev.sortie.files.delivery;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.CheckedStream;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.files.SparseFile;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Stored content, and the writing of it to a disk. */
public interface StoredFiles {
    InputStream open(Hash hash) throws IOException;

    /** Writes a tree into a folder that is new or empty. */
    default void copy(Tree tree, Path folder) throws IOException {
        tree.checkNoFileIsAFolder();
        for (Tree.Entry entry : tree.entries()) {
            Path file = folder.resolve(entry.path());
            Disk.folder(entry.isFolder() ? file : Disk.parent(file));
            if (!entry.isFolder()) {
                Files.move(writeBeside(entry, file), file);
            }
        }
    }

    /** Writes a file or link under a temporary name beside where it is to be, and returns that. */
    default Path writeBeside(Tree.Entry entry, Path file) throws IOException {
        Path temporary = Disk.temporaryBeside(file);
        Hash hash = entry.hash();
        if (hash == null) {
            return Files.createSymbolicLink(temporary, Path.of(requireNonNull(entry.link())));
        }
        try {
            write(hash, temporary);
            Disk.setMode(temporary, entry.mode());
            return temporary;
        } catch (IOException | RuntimeException e) {
            Files.deleteIfExists(temporary);
            if (e instanceof DamagedContentException damage) {
                throw new FileSystemException(file.toString(), null, "its content " + damage.getReason());
            }
            throw e;
        }
    }

    /** Writes content into a new file that only its owner may open, with its holes. It starts again if the content was mended meanwhile. */
    default void write(Hash hash, Path file) throws IOException {
        DamagedContentException.retryIfMended(() -> {
            try (InputStream in = CheckedStream.of(hash, open(hash));
                    OutputStream out = SparseFile.create(
                            file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
                return in.transferTo(out);
            } catch (DamagedContentException e) {
                Files.deleteIfExists(file);
                throw e;
            }
        });
    }
}
