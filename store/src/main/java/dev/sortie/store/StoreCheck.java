package dev.sortie.store;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.api.StoreReport;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.Condition;
import dev.sortie.store.database.Migrations;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Checks all stored content, mends what it can, and finds out who lacks the rest. Runs may go on meanwhile. */
public final class StoreCheck {
    private static final int MOST_NAMED = 5;

    private final Store store;
    private final Map<Hash, Condition> checked = new ConcurrentHashMap<>();
    private final Queue<String> problems = new ConcurrentLinkedQueue<>();
    private final Map<References.Holder, Set<Hash>> lacking = new LinkedHashMap<>();
    /** A path that each lost file has in some tree. */
    private final Map<Hash, String> paths = new HashMap<>();

    private StoreCheck(Store store) {
        this.store = store;
    }

    public static StoreReport of(Store store) throws IOException {
        return new StoreCheck(store).run();
    }

    private StoreReport run() throws IOException {
        List<Hash> stored = store.blobs().list();
        Threads.map(stored, this::condition);
        // The records are read afterwards, so what a sweep removed meanwhile is not among what they need.
        var direct = new ArrayList<Map.Entry<Hash, References.Holder>>();
        var references = new References(store.database(), Migrations.LATEST, (hash, holder) -> {
            if (checked.getOrDefault(hash, Condition.LOST) == Condition.LOST) {
                direct.add(Map.entry(hash, holder));
            }
        });
        references.follow(store.blobs()::read);
        direct.stream().filter(it -> isLost(it.getKey())).forEach(it -> lacks(it.getValue(), it.getKey()));
        if (!lacking.isEmpty()) {
            references.trees().forEach(this::blameHolders);
            lacking.keySet().stream()
                    .filter(it -> it.kind() == StoreReport.Kind.RUN)
                    .forEach(it -> store.tasks().forEachResult(new RunId(it.id()), result -> lostIn(result.outputs())));
        }
        return new StoreReport(
                stored.size(),
                checked.values().stream().filter(it -> it == Condition.MENDED).count(),
                lacking.values().stream()
                        .flatMap(Set::stream)
                        .distinct()
                        .sorted(Comparator.comparing(Hash::hex))
                        .toList(),
                lacking.entrySet().stream()
                        .map(it -> describe(it.getKey(), it.getValue()))
                        .toList(),
                problems.stream().sorted().toList());
    }

    private Condition condition(Hash hash) {
        Condition known = checked.get(hash);
        if (known != null) {
            return known;
        }
        Condition found = Condition.LOST;
        try {
            found = store.blobs().check(hash);
        } catch (IOException e) {
            problems.add("Could not check "
                    + Disk.describe(e, BlobStore.place(store.blobs().root(), hash)));
        }
        checked.put(hash, found);
        return found;
    }

    private boolean isLost(Hash hash) {
        return condition(hash) == Condition.LOST;
    }

    /** {@link References} names only the first holder of a tree as that of its files. */
    private void blameHolders(Hash tree, Set<References.Holder> holders) {
        try {
            lostIn(store.blobs().read(tree, Tree.class)).forEach(hash -> holders.forEach(it -> lacks(it, hash)));
        } catch (IOException e) {
            holders.forEach(it -> lacks(it, tree));
        }
    }

    private List<Hash> lostIn(Tree tree) {
        var lost = new ArrayList<Hash>();
        for (Tree.Entry entry : tree.entries()) {
            Hash hash = entry.hash();
            if (hash != null && isLost(hash)) {
                lost.add(hash);
                if (!entry.path().isEmpty()) {
                    paths.putIfAbsent(hash, entry.path());
                }
            }
        }
        return lost;
    }

    private void lacks(References.Holder holder, Hash hash) {
        lacking.computeIfAbsent(holder, it -> new LinkedHashSet<>()).add(hash);
    }

    private StoreReport.Incomplete describe(References.Holder holder, Set<Hash> hashes) {
        return new StoreReport.Incomplete(
                holder.kind(),
                holder.id(),
                hashes.size(),
                hashes.stream()
                        .limit(MOST_NAMED)
                        .map(it -> paths.getOrDefault(it, it.hex()))
                        .toList(),
                holder.removal());
    }
}
