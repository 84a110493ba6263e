package dev.sortie.runner.staging;

import dev.sortie.files.Blobs;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.SparseFile;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;

/** Writes a workspace into an empty folder. Files are copied, so that a task can't reach the store through them. */
public record DiskSink(Path folder, Blobs blobs, UnaryOperator<OutputStream> counting)
        implements WorkspaceContents.Sink {
    public DiskSink(Path folder, Blobs blobs) {
        this(folder, blobs, UnaryOperator.identity());
    }

    private interface Creation {
        void at(Path file) throws IOException;
    }

    @Override
    public void entry(Tree.Entry entry) throws IOException {
        create(entry.path(), file -> {
            if (entry.hash() != null) {
                copy(entry, entry.hash(), file);
                Disk.setMode(file, entry.mode());
            } else if (entry.link() != null) {
                Files.createSymbolicLink(file, Path.of(entry.link()));
            } else {
                Disk.folder(file);
            }
        });
    }

    @Override
    public void text(String path, byte[] content) throws IOException {
        create(path, file -> Files.write(file, content));
    }

    @Override
    public void mount(String path, String target) throws IOException {
        if (!Files.exists(Home.expand(target))) {
            throw SortieException.badInput(WorkspaceContents.absentMount(target));
        }
        create(path, file -> Files.createSymbolicLink(file, Home.expand(target)));
    }

    private void copy(Tree.Entry entry, Hash hash, Path file) throws IOException {
        try {
            DamagedContentException.retryIfMended(() -> {
                try (InputStream in = blobs.open(hash);
                        OutputStream out = SparseFile.create(file)) {
                    return in.transferTo(counting.apply(out));
                } catch (DamagedContentException e) {
                    Files.deleteIfExists(file);
                    throw e;
                }
            });
        } catch (DamagedContentException e) {
            throw WorkspaceContents.lacks(entry, e);
        }
    }

    private void create(String path, Creation creation) throws IOException {
        Path file = folder.resolve(path);
        try {
            if (path.contains("/")) {
                Disk.folder(Disk.parent(file));
            }
            creation.at(file);
        } catch (FileSystemException e) {
            if (Disk.isFull(e)) {
                throw e;
            }
            // Two inputs in each other's way, or a name too long: waiting won't help.
            throw SortieException.badInput(
                    "could not start: '" + path + "' can't be staged (" + Disk.describe(e, folder) + ")");
        }
    }
}
