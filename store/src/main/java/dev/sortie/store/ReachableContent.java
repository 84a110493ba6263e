package dev.sortie.store;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.Lease;
import dev.sortie.store.database.Migrations;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The content that a sweep has to keep. If a plan or a tree can't be read, any file that was stored when that was first
 * noticed may be one of its own. Those are kept until it is back or its holder is removed; newer ones are swept as usual.
 *
 * @param pools those that runs name, or nothing if some run's are unknown
 * @param damage a sentence for each plan or tree that can't be read
 */
public record ReachableContent(Set<Hash> hashes, Optional<Set<String>> pools, List<String> damage) {
    private static final Logger LOG = LoggerFactory.getLogger(ReachableContent.class);

    /** {@code list} names a stored list of all that the store had when {@code unreadable} was found to be so. */
    record Hold(Hash unreadable, Hash list) {}

    /** To be called within a sweep, with a lease that outlasts it. */
    public static ReachableContent find(Store store, Lease lease) throws IOException {
        var hashes = new HashSet<Hash>();
        var references = new References(store.database(), Migrations.LATEST, (hash, holder) -> hashes.add(hash));
        Map<Hash, References.Holder> unreadable = references.follow(store.blobs()::read);
        var holds = new CatalogueTable<>(store, "hold", Hold.class);
        var lists = new HashMap<Hash, Hash>();
        for (Hold hold : holds.all()) {
            if (unreadable.containsKey(hold.unreadable())) {
                lists.put(hold.unreadable(), hold.list());
            } else {
                holds.remove(hold.unreadable().hex());
            }
        }
        Set<Hash> readable = new HashSet<>(lists.values());
        readable.removeIf(list -> !addListed(store.blobs(), list, hashes));
        List<Hash> unheld = unreadable.keySet().stream()
                .filter(it -> !readable.contains(lists.get(it)))
                .toList();
        if (!unheld.isEmpty()) {
            List<Hash> all = store.blobs().list();
            hashes.addAll(all);
            try {
                Hash list = lease.add(Json.bytes(all));
                unheld.forEach(it -> holds.put(it.hex(), new Hold(it, list)));
            } catch (IOException e) {
                LOG.warn("The next sweep keeps all stored files too, as they could not be listed: {}", e.toString());
            }
        }
        return new ReachableContent(
                hashes,
                unreadable.isEmpty() ? Optional.of(references.pools()) : Optional.empty(),
                unreadable.entrySet().stream()
                        .map(it -> "The stored file " + it.getKey() + ", which lists the files of "
                                + it.getValue().name()
                                + ", is missing or damaged, so all that could be among them was kept. Put it back from a backup, or run '"
                                + it.getValue().removal() + "'.")
                        .toList());
    }

    /** False if the list is lost as well. */
    private static boolean addListed(BlobStore blobs, Hash list, Set<Hash> hashes) {
        try {
            hashes.addAll(List.of(blobs.read(list, Hash[].class)));
            hashes.add(list);
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
