package dev.sortie.files;

import dev.sortie.model.Glob;
import dev.sortie.model.Hash;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Finds files in a folder. Unless they are kept, links are followed, so that what is found can be copied without
 * reaching back to its source; dangling links and circles are then passed over. Special files always are.
 */
public final class Walker {
    private static final int MAX_DEPTH = 200;
    private static final int WORTH_THREADS = 256;

    /** A file, a kept link or an empty folder, with its path from where the walk began. */
    public record Found(String path, Path file, Stat stat) {
        /** {@code hash} is asked only about a file. */
        public Tree.Entry entry(Hasher hash) throws IOException {
            return stat.isLink()
                    ? Tree.Entry.link(path, Files.readSymbolicLink(file).toString())
                    : new Tree.Entry(
                            path,
                            stat.isFile() ? hash.of(this) : null,
                            stat.isFile() ? stat.size() : 0,
                            stat.permissions());
        }
    }

    /** Gives a file's hash. */
    public interface Hasher {
        Hash of(Found file) throws IOException;
    }

    /** Decides whether to take a file or enter a folder. */
    public interface Filter {
        boolean accepts(Found found) throws IOException;
    }

    private final boolean keepLinks;
    private final Filter filter;
    private final Consumer<Found> out;
    private final Set<List<Long>> entered = new HashSet<>();

    private Walker(boolean keepLinks, Filter filter, Consumer<Found> out) {
        this.keepLinks = keepLinks;
        this.filter = filter;
        this.out = out;
    }

    /** Passes on all that is in a folder, or the file itself. The filter is not asked about the start. */
    public static void walk(Found start, boolean keepLinks, Filter filter, Consumer<Found> out) throws IOException {
        new Walker(keepLinks, filter, out).visit(start);
    }

    public static Optional<Found> find(Path file, String path, boolean keepLinks) throws IOException {
        return (keepLinks ? Stat.of(file, LinkOption.NOFOLLOW_LINKS) : Stat.of(file))
                .filter(it -> it.isFile() || it.isFolder() || it.isLink())
                .map(it -> new Found(path, file, it));
    }

    /** The files and folders below a root that a glob matches, without looking inside those that match. */
    public static List<Found> match(Path root, Glob glob, boolean keepLinks, Filter filter) throws IOException {
        Optional<String> literal = glob.literal();
        if (literal.isPresent()) {
            return find(root.resolve(literal.get()), literal.get(), keepLinks).stream()
                    .toList();
        }
        var matches = new ArrayList<Found>();
        Filter collect = found -> {
            boolean matched = glob.matches(found.path());
            if (!(matched || (found.stat().isFolder() && glob.leadsInto(found.path()))) || !filter.accepts(found)) {
                return false;
            }
            if (matched) {
                matches.add(found);
            }
            return !matched;
        };
        Optional<Found> start = find(root.resolve(glob.fixedStart()), glob.fixedStart(), false)
                .filter(it -> it.stat().isFolder());
        if (start.isPresent() && (start.get().path().isEmpty() || collect.accepts(start.get()))) {
            walk(start.get(), keepLinks, collect, found -> {});
        }
        return matches;
    }

    private void visit(Found found) throws IOException {
        if (!found.stat().isFolder()) {
            out.accept(found);
            return;
        }
        List<Long> identity = List.of(found.stat().device(), found.stat().inode());
        if (!entered.add(identity)) {
            return;
        }
        if (entered.size() > MAX_DEPTH) {
            throw new FileSystemException(
                    found.file().toString(), null, "folders are nested more than " + MAX_DEPTH + " deep");
        }
        List<Path> entries = Disk.list(found.file());
        if (entries.isEmpty()) {
            out.accept(found);
        }
        for (Found child : statAll(found, entries)) {
            if (filter.accepts(child)) {
                String name = child.file().getFileName().toString();
                if (name.indexOf('\uFFFD') >= 0 && !Files.exists(found.file().resolve(name))) {
                    throw new FileSystemException(child.file().toString(), null, "the name is not UTF-8; rename it");
                }
                visit(child);
            }
        }
        entered.remove(identity);
    }

    private List<Found> statAll(Found folder, List<Path> entries) throws IOException {
        Threads.Mapping<Path, Optional<Found>> at = entry ->
                find(entry, Tree.join(folder.path(), entry.getFileName().toString()), keepLinks);
        var children = new ArrayList<Found>(entries.size());
        if (entries.size() >= WORTH_THREADS) {
            Threads.map(entries, at).forEach(it -> it.ifPresent(children::add));
        } else {
            for (Path entry : entries) {
                at.of(entry).ifPresent(children::add);
            }
        }
        return children;
    }
}
