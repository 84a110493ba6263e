package dev.sortie.files;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes outputs into a user's folder. Safe to repeat, and never overwrites a file edited since submission. */
public final class Delivery {
    /** Marks a results folder that Sortie made, so that later snapshots leave it out. */
    public static final String MARKER = ".sortie-results";

    private static final Pattern BESIDE = Pattern.compile(".\\.sortie-[a-z0-9-]+-[a-z0-9]{6}$");

    /** Reads stored content. */
    public interface Source {
        InputStream open(Hash hash) throws IOException;
    }

    /** What became of one file. */
    public enum Outcome {
        WRITTEN,
        /** The same content was there already. */
        PRESENT,
        /** The destination had been edited, so the output lies beside it. */
        BESIDE
    }

    /** Where a file ended up. */
    public record Placed(Path file, Outcome outcome) {}

    private final RunId run;
    private final Instant submitted;
    private final Source source;
    private final BiPredicate<Path, Stat> deliveredEarlier;

    /** {@code deliveredEarlier} tells whether a file is as an earlier delivery left it, and so not the user's work. */
    public Delivery(RunId run, Instant submitted, Source source, BiPredicate<Path, Stat> deliveredEarlier) {
        this.run = run;
        this.submitted = submitted;
        this.source = source;
        this.deliveredEarlier = deliveredEarlier;
    }

    /** Whether a file is an output that was put beside an edited one. */
    public static boolean isBeside(Path file) {
        return BESIDE.matcher(String.valueOf(file.getFileName())).find();
    }

    public static void makeResultsFolder(Path out) throws IOException {
        if (!Files.isDirectory(out)) {
            Files.createDirectories(out);
            Files.writeString(out.resolve(MARKER), "Sortie leaves a folder with this file out of its snapshots.\n");
        }
    }

    public List<Placed> deliver(Tree outputs, Path folder) throws IOException {
        outputs.checkNoFileIsAFolder();
        var placed = new ArrayList<Placed>();
        for (Tree.Entry entry : outputs.entries()) {
            Path file = folder.resolve(entry.path());
            Hash hash = entry.hash();
            Disk.folder(entry.isFolder() ? file : Disk.parent(file));
            if (hash != null) {
                placed.add(place(entry, hash, file));
            } else if (entry.link() != null) {
                placed.add(placeLink(Path.of(entry.link()), file));
            }
        }
        return placed;
    }

    private Placed place(Tree.Entry entry, Hash hash, Path file) throws IOException {
        Stat before = existing(file);
        if (before != null
                && before.isFile()
                && before.size() == entry.size()
                && Disk.hash(file).equals(hash)) {
            return new Placed(file, Outcome.PRESENT);
        }
        Path temporary = Disk.temporaryBeside(file);
        try {
            try (InputStream in = source.open(hash);
                    OutputStream out = Files.newOutputStream(temporary, StandardOpenOption.CREATE_NEW)) {
                if (!Disk.copy(in, out, Long.MAX_VALUE).equals(hash)) {
                    throw new FileSystemException(
                            file.toString(), null, "the stored copy is damaged; run the task again with --no-cache");
                }
            }
            Disk.setMode(temporary, entry.mode());
            return moveIn(temporary, file);
        } catch (IOException | RuntimeException e) {
            Files.deleteIfExists(temporary);
            throw e;
        }
    }

    /** Most destinations are absent, which this finds out without an exception. */
    private static @Nullable Stat existing(Path file) throws IOException {
        return Files.exists(file) ? Stat.of(file).orElse(null) : null;
    }

    private Placed placeLink(Path target, Path file) throws IOException {
        return Files.isSymbolicLink(file) && Files.readSymbolicLink(file).equals(target)
                ? new Placed(file, Outcome.PRESENT)
                : moveIn(Files.createSymbolicLink(Disk.temporaryBeside(file), target), file);
    }

    /** The destination is looked at only now, because the user may have edited it while a large file was copied. */
    private Placed moveIn(Path temporary, Path file) throws IOException {
        Stat now = existing(file);
        boolean edited =
                now != null && (!now.isFile() || (now.changedAfter(submitted) && !deliveredEarlier.test(file, now)));
        Path target = edited ? file.resolveSibling(file.getFileName() + ".sortie-" + run) : file;
        Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
        return new Placed(target, edited ? Outcome.BESIDE : Outcome.WRITTEN);
    }
}
