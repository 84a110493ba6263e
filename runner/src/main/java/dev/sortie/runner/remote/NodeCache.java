package dev.sortie.runner.remote;

import dev.sortie.model.Hash;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The server's picture of a node's cache of files, each named {@code HASH.MODE.SIZE}, least recently used first. */
final class NodeCache {

    /** A cached file. */
    record Held(Hash hash, int mode, long size) {
        String path() {
            return "cache/" + hash.hex().substring(0, 2) + "/" + hash + "." + Integer.toOctalString(mode) + "." + size;
        }
    }

    /** So that their names fit one reply. */
    static final int MAX_FILES = 2_000_000;

    private static final Pattern NAME = Pattern.compile(".*/([0-9a-f]{64})\\.([0-7]{3})\\.(\\d{1,18})");

    private final Map<Hash, Held> held = new LinkedHashMap<>(16, 0.75f, true);
    private long bytes;

    NodeCache(String listing) {
        files(listing).forEach(this::add);
    }

    /** The cached files among lines of paths. */
    static Stream<Held> files(String listing) {
        return listing.lines()
                .map(NAME::matcher)
                .filter(Matcher::matches)
                .map(it ->
                        new Held(new Hash(it.group(1)), Integer.parseInt(it.group(2), 8), Long.parseLong(it.group(3))));
    }

    @Nullable
    Held get(Hash hash) {
        return held.get(hash);
    }

    void add(Held file) {
        bytes += held.put(file.hash(), file) == null ? file.size() : 0;
    }

    /** Forgets files until the rest fit, and returns their paths. */
    List<String> shrinkTo(long mostBytes, int mostFiles) {
        var evicted = new ArrayList<String>();
        for (Iterator<Held> oldest = held.values().iterator();
                bytes > mostBytes || held.size() > mostFiles;
                oldest.remove()) {
            Held file = oldest.next();
            evicted.add(file.path());
            bytes -= file.size();
        }
        return evicted;
    }
}
