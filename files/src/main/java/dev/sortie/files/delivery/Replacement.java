package dev.sortie.files.delivery;

import dev.sortie.files.Disk;
import dev.sortie.files.Stat;
import dev.sortie.model.Threads;
import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Decides which of the files in a user's folder a run may replace, and has those kept first. */
final class Replacement {
    private static final int AT_ONCE = 1000;

    /** What stands at a path. A link is not followed. */
    record Existing(Path file, Stat stat) {
        static Optional<Existing> at(Path file) throws IOException {
            return Stat.of(file, LinkOption.NOFOLLOW_LINKS).map(it -> new Existing(file, it));
        }

        boolean unchanged() throws IOException {
            return at(file).filter(it -> it.stat.stamp().equals(stat.stamp())).isPresent();
        }
    }

    private final Instant submitted;
    private final DeliveryLedger ledger;

    Replacement(Instant submitted, DeliveryLedger ledger) {
        this.submitted = submitted;
        this.ledger = ledger;
    }

    /**
     * Returns the paths of those files that may go, once they are kept. A file stays if it was edited since submission,
     * and if a later run delivered it, unless {@code overLaterRuns} is set.
     */
    Set<Path> clear(List<Existing> files, boolean overLaterRuns) throws IOException {
        var cleared = new HashSet<Path>();
        for (int from = 0; from < files.size(); from += AT_ONCE) {
            List<Existing> part = files.subList(from, Math.min(files.size(), from + AT_ONCE)).stream()
                    .filter(it -> it.stat().isLink() || (it.stat().isFile() && Files.isReadable(it.file())))
                    .toList();
            Map<String, DeliveredFile.Author> authors = ledger.authors(part.stream()
                    .map(it -> new DeliveredFile(it.file().toString(), it.stat().contentStamp(), false))
                    .toList());
            var toKeep = new ArrayList<Existing>();
            for (Existing it : part) {
                DeliveredFile.Author author = authors.get(it.file().toString());
                if (author == DeliveredFile.Author.THIS_RUN) {
                    cleared.add(it.file());
                } else if (author == null
                        ? !it.stat().changedAfter(submitted)
                        : author == DeliveredFile.Author.EARLIER_RUN || overLaterRuns) {
                    toKeep.add(it);
                }
            }
            if (!toKeep.isEmpty() && ledger.keep(Threads.map(toKeep, Replacement::describe))) {
                toKeep.forEach(it -> cleared.add(it.file()));
            }
        }
        return cleared;
    }

    /** Removes what may go of a file or folder, apart from some files, and then the folders that this leaves empty. */
    void remove(Path top, Set<Path> spared) throws IOException {
        var files = new ArrayList<Existing>();
        var folders = new ArrayDeque<Path>();
        var unseen = new ArrayDeque<>(List.of(top));
        while (!unseen.isEmpty()) {
            Existing next = Existing.at(unseen.pop()).orElse(null);
            if (next != null && next.stat().isFolder()) {
                folders.push(next.file());
                unseen.addAll(Disk.list(next.file()));
            } else if (next != null && !spared.contains(next.file())) {
                files.add(next);
            }
        }
        Set<Path> cleared = clear(files, true);
        for (Existing it : files) {
            if (cleared.contains(it.file()) && it.unchanged()) {
                Files.delete(it.file());
            }
        }
        for (Path folder : folders) {
            if (Disk.list(folder).isEmpty()) {
                Files.delete(folder);
            }
        }
    }

    private static ReplacedFile describe(Existing it) throws IOException {
        Stat stat = it.stat();
        return new ReplacedFile(
                it.file().toString(),
                stat.isLink() ? null : Disk.hash(it.file()),
                stat.size(),
                stat.permissions(),
                stat.isLink() ? Files.readSymbolicLink(it.file()).toString() : null,
                Instant.EPOCH.plusNanos(stat.modified()));
    }
}
