package dev.sortie.runner.staging;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Blobs;
import dev.sortie.files.DamagedContentException;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * What a workspace starts with, on any kind of pool. No two of its parts have the same path.
 *
 * @param texts small files that Sortie makes up, by path
 * @param mounts links to make, from a path in the workspace to a path on the node
 */
public record WorkspaceContents(Tree files, Map<String, String> texts, Map<String, String> mounts) {
    /** Where a workspace is written. Each method also makes the folders above its path. */
    public interface Sink {
        /** A file whose content is in the store, a link or an empty folder. */
        void entry(Tree.Entry entry) throws IOException;

        void text(String path, byte[] content) throws IOException;

        void mount(String path, String target) throws IOException;
    }

    /** Throws a {@link SortieException} if an input is missing, or two are in each other's way. */
    public static WorkspaceContents of(Launch launch) {
        Launch.Contents contents = launch.contents().get();
        Tree files = contents.files();

        return new WorkspaceContents(files, contents.texts(), launch.mounts());
    }

    /** The paths of the files among an attempt's prior outputs. */
    public static List<String> priorFiles(Launch launch) {
        return launch.contents().get().priorOutputs().entries().stream()
                .filter(it -> it.hash() != null)
                .map(Tree.Entry::path)
                .toList();
    }

    /** The failure of an attempt whose mount leads nowhere. */
    public static String absentMount(String target) {
        return "could not start: the mounted input " + target + " does not exist on this node";
    }

    /** Throws a {@link SortieException} unless the store has each file that is needed. A stream can't leave one out later. */
    public void requireStored(Blobs blobs, Predicate<Tree.Entry> needed) {
        for (Tree.Entry entry : files.entries()) {
            if (entry.hash() != null && needed.test(entry) && !Files.exists(blobs.path(entry.hash()))) {
                try {
                    blobs.requireSound(entry.hash());
                } catch (DamagedContentException e) {
                    throw lacks(entry, e);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
    }

    /** The failure of an attempt that needs a file of which the store has no good copy. */
    static SortieException lacks(Tree.Entry entry, DamagedContentException damage) {
        return damage.about("could not start: '" + entry.path() + "'");
    }

    public WorkspaceContents withoutMounts() {
        return new WorkspaceContents(files, texts, Map.of());
    }

    public boolean isEmpty() {
        return files.isEmpty() && texts.isEmpty() && mounts.isEmpty();
    }

    /** Returns false if it gave up, because the workspace was no longer wanted. */
    public boolean writeTo(Sink sink, BooleanSupplier wanted) throws IOException {
        for (Tree.Entry entry : files.entries()) {
            if (!wanted.getAsBoolean()) {
                return false;
            }
            sink.entry(entry);
        }
        for (var text : texts.entrySet()) {
            sink.text(text.getKey(), text.getValue().getBytes(UTF_8));
        }
        for (var mount : mounts.entrySet()) {
            sink.mount(mount.getKey(), mount.getValue());
        }
        return true;
    }

    public void writeTo(Sink sink) throws IOException {
        writeTo(sink, () -> true);
    }
}
