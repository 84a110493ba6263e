package dev.sortie.runner.remote;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.runner.shell.Tar;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The server's picture of a node's cache of files, least recently used first. */
final class NodeCache {
    /**
     * A cached file. Its name says what size and modification time it has for as long as it is whole and unchanged.
     *
     * @param modified in seconds since 1970
     * @param copy tells apart two that were sent at once
     */
    record Held(Hash hash, int mode, long size, long modified, int copy) {
        /** For a file that is about to be sent. */
        static Held toSend(Tree.Entry file) {
            return of(file, file.mode() | 0400, Instant.now().minus(Tar.BACKDATED));
        }

        static Held of(Tree.Entry file, int mode, Instant modified) {
            return new Held(
                    requireNonNull(file.hash()),
                    mode,
                    file.size(),
                    modified.getEpochSecond(),
                    ThreadLocalRandom.current().nextInt(1 << 30));
        }

        String path() {
            return "cache/" + hash.hex().substring(0, 2) + "/" + hash + "." + Integer.toOctalString(mode) + "." + size
                    + "." + modified + "." + copy;
        }

        Instant modifiedAt() {
            return Instant.ofEpochSecond(modified);
        }

        boolean isIntact(NodeFile found) {
            return found.isFile()
                    && found.size() == size
                    && found.mode() == mode
                    && found.modifiedAt().getEpochSecond() == modified;
        }
    }

    /** So that their names fit one reply. */
    static final int MAX_FILES = 2_000_000;

    private static final Pattern NAME =
            Pattern.compile("cache/../([0-9a-f]{64})\\.([0-7]{3})\\.(\\d{1,18})\\.(\\d{1,12})\\.(\\d{1,10})");

    private final Map<Hash, Held> held = new LinkedHashMap<>(16, 0.75f, true);
    /** The paths of files that are damaged, are there twice, or have no name of this kind. */
    private final List<String> useless = new ArrayList<>();

    private long bytes;

    /** From the paths in the folder, a line each. */
    NodeCache(String listing) {
        var files = new ArrayList<Held>();
        for (String path : listing.lines().toList()) {
            Matcher it = NAME.matcher(path);
            if (it.matches()) {
                files.add(new Held(
                        new Hash(it.group(1)),
                        Integer.parseInt(it.group(2), 8),
                        Long.parseLong(it.group(3)),
                        Long.parseLong(it.group(4)),
                        Integer.parseInt(it.group(5))));
            } else if (path.startsWith("cache/")) {
                useless.add(path);
            }
        }
        files.stream().sorted(Comparator.comparingLong(Held::modified)).forEach(this::add);
    }

    @Nullable
    Held get(Hash hash) {
        return held.get(hash);
    }

    /** It takes the place of any other with its content. */
    void add(Held file) {
        Held before = held.put(file.hash(), file);
        bytes += before == null ? file.size() : 0;
        if (before != null && !before.equals(file)) {
            useless.add(before.path());
        }
    }

    void discard(Held file) {
        if (held.remove(file.hash(), file)) {
            bytes -= file.size();
            useless.add(file.path());
        }
    }

    void discardIf(Predicate<Held> test) {
        held.values().stream().filter(test).toList().forEach(this::discard);
    }

    /** Discards files until the rest fit, but none that is in use. One that is too large by itself goes first. */
    void shrinkTo(long mostBytes, int mostFiles, Supplier<Set<Hash>> inUse) {
        BooleanSupplier fits = () -> bytes <= mostBytes && held.size() <= mostFiles;
        if (!fits.getAsBoolean()) {
            Set<Hash> spared = inUse.get();
            discardIf(it -> it.size() > mostBytes && !spared.contains(it.hash()));
            List.copyOf(held.values()).stream()
                    .filter(it -> !spared.contains(it.hash()))
                    .takeWhile(it -> !fits.getAsBoolean())
                    .forEachOrdered(this::discard);
        }
    }

    /** The paths that are to be removed from the node. */
    List<String> takeUseless() {
        List<String> paths = List.copyOf(useless);
        useless.clear();
        return paths;
    }
}
