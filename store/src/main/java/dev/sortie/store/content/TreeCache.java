package dev.sortie.store.content;

import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The trees that were read last, since many tasks start from one snapshot. */
final class TreeCache {
    private static final int MOST_ENTRIES = 20_000;

    private final Map<Hash, Tree> known = new LinkedHashMap<>(16, 0.75f, true);
    private int entries;

    synchronized @Nullable Tree get(Hash hash) {
        return known.get(hash);
    }

    synchronized void put(Hash hash, Tree tree) {
        if (weight(tree) <= MOST_ENTRIES && known.putIfAbsent(hash, tree) == null) {
            entries += weight(tree);
            for (var oldest = known.values().iterator(); entries > MOST_ENTRIES; oldest.remove()) {
                entries -= weight(oldest.next());
            }
        }
    }

    private static int weight(Tree tree) {
        return 1 + tree.entries().size();
    }
}
