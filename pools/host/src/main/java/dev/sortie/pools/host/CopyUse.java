package dev.sortie.pools.host;

import dev.sortie.model.Hash;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** A node's copy of a dataset or read-only input: its size, and when a task was last given it. */
record CopyUse(Hash tree, long bytes, long usedAt) {
    private static final Pattern LINE = Pattern.compile("^([0-9a-f]{64}) (\\d{1,15}) (\\d{1,18})$", Pattern.MULTILINE);

    /** Reads what {@code list_uses} prints. */
    static List<CopyUse> parse(String listing) {
        return LINE.matcher(listing)
                .results()
                .map(it -> new CopyUse(
                        new Hash(it.group(1)), Long.parseLong(it.group(2)) << 10, Long.parseLong(it.group(3))))
                .toList();
    }

    /** Those to remove, the least recently used first. The last task's stay whatever their size, as the next run may well want them. */
    static List<Hash> overLimit(List<CopyUse> unused, long limit) {
        long bytes = unused.stream().mapToLong(CopyUse::bytes).sum();
        long latest = unused.stream().mapToLong(CopyUse::usedAt).max().orElse(0);
        var surplus = new ArrayList<Hash>();
        for (CopyUse copy : unused.stream()
                .sorted(Comparator.comparingLong(CopyUse::usedAt))
                .toList()) {
            if (bytes > limit && copy.usedAt < latest) {
                surplus.add(copy.tree);
                bytes -= copy.bytes;
            }
        }
        return surplus;
    }
}
