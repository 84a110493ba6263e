package dev.sortie.runner.local;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Blobs;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.WorkspaceException;
import dev.sortie.runner.staging.DiskSink;
import dev.sortie.runner.staging.SharedFiles;
import dev.sortie.runner.staging.Template;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/** Writes a {@link Template} on a disk that the server sees. */
final class LocalTemplate {
    private static final long LINKED_BYTES = 1 << 20;

    private LocalTemplate() {}

    /**
     * A large file is checked, and then only linked to, so that each slot copies it straight from the store, or clones it where
     * the disk can. That takes following links, so a tree that has its own gets copies.
     */
    static void write(Launch first, SharedFiles.Prepared template) throws IOException {
        Path folder = Path.of(template.folder());
        Tree files = template.files();
        boolean follow = files.entries().stream().allMatch(it -> it.link() == null);
        Predicate<Tree.Entry> linked = it -> follow && it.size() >= LINKED_BYTES;
        try {
            Disk.privateFolder(Disk.parent(Disk.parent(folder)));
            Disk.delete(folder);
            var sink = new DiskSink(Files.createDirectories(folder.resolve(Template.FILES)), first.blobs());
            List<FileTime> times = Threads.map(files.entries(), entry -> {
                template.requireWanted();
                if (!linked.test(entry)) {
                    sink.entry(entry);
                    return FileTime.fromMillis(0);
                }
                Path stored = checked(entry, first.blobs());
                sink.entry(Tree.Entry.link(entry.path(), stored.toAbsolutePath().toString()));
                return Files.getLastModifiedTime(stored);
            });
            var notes = new DiskSink(folder, first.blobs());
            if (follow) {
                notes.text(Template.FOLLOW, new byte[0]);
            }
            Path count = Files.write(folder.resolve(Template.COUNT), Template.writeModes(files, linked, notes));
            // The store may be on a disk whose clock is ahead.
            FileTime newest = Collections.max(times);
            if (newest.compareTo(Files.getLastModifiedTime(count)) > 0) {
                Files.setLastModifiedTime(
                        count, FileTime.from(newest.toInstant().plusSeconds(2)));
            }
        } catch (IOException e) {
            throw new WorkspaceException(e, first.attempt().site());
        }
    }

    private static Path checked(Tree.Entry entry, Blobs blobs) throws IOException {
        Hash hash = requireNonNull(entry.hash());
        try {
            blobs.requireSound(hash);
        } catch (DamagedContentException e) {
            throw WorkspaceContents.lacks(entry, e);
        }
        return blobs.path(hash);
    }
}
