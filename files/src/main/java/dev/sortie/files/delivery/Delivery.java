package dev.sortie.files.delivery;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.files.Umask;
import dev.sortie.files.delivery.Replacement.Existing;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.api.DeliveredFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a run's outputs into a user's folders. This is safe to repeat, follows no link below the folder that it is given,
 * and destroys nothing: what it replaces is kept first, and where it may not replace, the output goes beside.
 */
public final class Delivery {
    private static final Pattern BESIDE = Pattern.compile(".\\.sortie-[a-z0-9-]+-[a-z0-9]{6}$");

    /**
     * One task's outputs, which go to a path within a folder.
     *
     * @param whole whether all else at that path is to go
     */
    public record Target(Tree files, Path root, String path, boolean whole) {
        /** For a folder of the user's own, from which nothing is removed. */
        public static Target within(Path folder, Tree files) {
            return new Target(files, folder, "", false);
        }

        public Path folder() {
            return root.resolve(path);
        }
    }

    /** One file on its way. */
    private static final class Item {
        final Tree.Entry entry;
        Path file;
        boolean beside;
        /** What stands in its place and differs from it. */
        @Nullable
        Existing inTheWay;
        /** Whether the same content is there already. */
        boolean present;

        Item(Tree.Entry entry, Path file, boolean beside) {
            this.entry = entry;
            this.file = file;
            this.beside = beside;
        }

        void look() throws IOException {
            Existing found = Existing.at(file).orElse(null);
            present = found != null
                    && (entry.link() != null
                            ? found.stat().isLink()
                                    && Files.readSymbolicLink(file).toString().equals(entry.link())
                            : Files.isRegularFile(file)
                                    && Files.size(file) == entry.size()
                                    && Files.isReadable(file)
                                    && Disk.hash(file).equals(entry.hash()));
            inTheWay = present ? null : found;
        }
    }

    private interface Stage {
        void run(int target) throws IOException;
    }

    private final RunId run;
    private final StoredFiles stored;
    private final DeliveryLedger ledger;
    final Replacement replacement;
    final Umask umask;
    private final Queue<Path> beside = new ConcurrentLinkedQueue<>();

    /** A file that has changed after {@code submitted}, and not by a delivery, counts as edited by the user. */
    public Delivery(RunId run, Instant submitted, StoredFiles stored, DeliveryLedger ledger, Umask umask) {
        this.umask = umask;
        this.run = run;
        this.stored = stored;
        this.ledger = ledger;
        replacement = new Replacement(submitted, ledger);
    }

    /** Whether a file or folder holds outputs that were put beside something else. */
    public static boolean isBeside(Path file) {
        return BESIDE.matcher(String.valueOf(file.getFileName())).find();
    }

    /** The outputs that have been put beside something so far. */
    public List<Path> beside() {
        return List.copyOf(beside);
    }

    /** Throws the first failure. */
    public void deliverAll(List<Target> targets) throws IOException {
        for (Exception failure : deliver(targets).values()) {
            if (failure instanceof IOException cause) {
                throw cause;
            }
            throw (RuntimeException) failure;
        }
    }

    /**
     * Returns the failures, by their place in the list. One target that fails holds no other up. All that a batch replaces
     * is kept in one go, since that costs a flush.
     */
    public SortedMap<Integer, Exception> deliver(List<Target> targets) throws IOException {
        var failures = new ConcurrentSkipListMap<Integer, Exception>();
        List<List<Item>> items = Stream.<List<Item>>generate(ArrayList::new)
                .limit(targets.size())
                .toList();
        forEach(targets, failures, i -> items.get(i).addAll(plan(targets.get(i))));

        List<Item> all = items.stream().flatMap(List::stream).toList();
        for (Item refused : blockedItems(all)) {
            if (!refused.beside) {
                refused.file = besideOf(refused.file);
                refused.beside = true;
                refused.look();
            }
        }
        // An output that was put beside a file before may have been edited since.
        for (Item refused : blockedItems(all.stream().filter(it -> it.beside).toList())) {
            writeBesideInstead(refused);
        }

        var written = new ConcurrentLinkedQueue<DeliveredFile>();
        forEach(targets, failures, i -> {
            for (Item item : items.get(i)) {
                written.add(write(item));
            }
        });
        if (!written.isEmpty()) {
            ledger.record(List.copyOf(written));
        }
        return failures;
    }

    /** Folders are worked on side by side, and the targets that share one in their order. */
    private static void forEach(List<Target> targets, Map<Integer, Exception> failures, Stage stage)
            throws IOException {
        Collection<List<Integer>> byFolder = IntStream.range(0, targets.size())
                .filter(it -> !failures.containsKey(it))
                .boxed()
                .collect(Collectors.groupingBy(it -> targets.get(it).folder()))
                .values();
        Threads.map(List.copyOf(byFolder), sharing -> {
            for (int i : sharing) {
                try {
                    stage.run(i);
                } catch (IOException | SortieException e) {
                    failures.put(i, e);
                }
            }
            return sharing;
        });
    }

    private List<Item> plan(Target target) throws IOException {
        Tree files = umask.applyTo(target.files().under(target.path()));
        files.checkNoFileIsAFolder();
        umask.folder(target.root());
        if (target.whole()
                && !Files.isSymbolicLink(Disk.parent(target.folder()))
                && Files.isDirectory(target.folder())) {
            replacement.remove(
                    target.folder(),
                    files.entries().stream()
                            .map(it -> target.root().resolve(it.path()))
                            .collect(Collectors.toSet()));
        }
        var folders = new HashMap<Path, Path>();
        var items = new ArrayList<Item>();
        for (Tree.Entry entry : files.entries()) {
            Path file = target.root().resolve(entry.path());
            Path wanted = entry.isFolder() ? file : Disk.parent(file);
            Path folder = makeFolder(target.root(), wanted, folders);
            if (!entry.isFolder()) {
                var item = new Item(entry, folder.resolve(file.getFileName()), !folder.equals(wanted));
                item.look();
                items.add(item);
            }
        }
        // A large file must not keep the user waiting for the small ones.
        items.sort(Comparator.comparingLong(it -> it.entry.size()));
        return items;
    }

    /** Makes a folder within the root and returns it. In place of a link on the way, it takes a folder beside that. */
    private Path makeFolder(Path root, Path wanted, Map<Path, Path> made) throws IOException {
        Path folder = wanted.equals(root) ? root : made.get(wanted);
        if (folder == null) {
            folder = makeFolder(root, Disk.parent(wanted), made).resolve(wanted.getFileName());
            while (Files.isSymbolicLink(folder)) {
                folder = besideOf(folder);
            }
            made.put(wanted, umask.folder(folder));
        }
        return folder;
    }

    /** Has what is in the way of some items kept, and returns the items for which it has to stay. */
    private List<Item> blockedItems(List<Item> items) throws IOException {
        List<Item> blocked = items.stream().filter(it -> it.inTheWay != null).toList();
        Set<Path> cleared = replacement.clear(
                blocked.stream()
                        .map(it -> requireNonNull(it.inTheWay))
                        .distinct()
                        .toList(),
                false);
        return blocked.stream().filter(it -> !cleared.contains(it.file)).toList();
    }

    /** The destination is looked at once more at the end, because the user may have edited it while a large file was copied. */
    private DeliveredFile write(Item item) throws IOException {
        if (!item.present) {
            Path temporary = stored.writeBeside(item.entry, item.file);
            try {
                if (item.inTheWay == null ? Existing.at(item.file).isPresent() : !item.inTheWay.unchanged()) {
                    item.look();
                    writeBesideInstead(item);
                }
                Files.move(temporary, item.file, StandardCopyOption.ATOMIC_MOVE);
            } catch (IOException e) {
                Files.deleteIfExists(temporary);
                throw e;
            }
        }
        if (item.beside) {
            beside.add(item.file);
        }
        return new DeliveredFile(
                item.file.toString(),
                Existing.at(item.file).map(it -> it.stat().contentStamp()).orElse(""),
                item.beside);
    }

    /** Moves an item's destination on until nothing is in its way. */
    private void writeBesideInstead(Item item) throws IOException {
        while (item.inTheWay != null) {
            item.file = besideOf(item.file);
            item.beside = true;
            item.look();
        }
    }

    Path besideOf(Path file) {
        return file.resolveSibling(file.getFileName() + ".sortie-" + run);
    }
}
