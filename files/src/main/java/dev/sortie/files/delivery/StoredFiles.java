package dev.sortie.files.delivery;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.CheckedStream;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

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
            try {
                write(hash, temporary);
            } catch (DamagedContentException e) {
                if (!e.worthRetrying()) {
                    throw e;
                }
                Files.deleteIfExists(temporary);
                write(hash, temporary);
            }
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

    private void write(Hash hash, Path file) throws IOException {
        try (InputStream in = CheckedStream.of(hash, open(hash));
                OutputStream out = createPrivate(file)) {
            in.transferTo(out);
        }
    }

    /** Nobody else may open a file before it has its own permissions. */
    private static OutputStream createPrivate(Path file) throws IOException {
        return Channels.newOutputStream(Files.newByteChannel(
                file,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))));
    }
}
