package dev.sortie.server.catalogue;

import dev.sortie.model.Value;
import dev.sortie.model.api.Model;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What a refresh makes of the models that everyone sees. */
final class IndexMerge {
    private IndexMerge() {}

    /**
     * The models after a refresh, by id.
     *
     * @param read each index that could be read, in the config's order, with its entries by id
     * @param unread the others, whose models stay as they are
     */
    static Map<String, Model> of(
            Map<String, Model> before, Map<String, Map<String, Map<String, Value>>> read, Set<String> unread) {
        var after = new TreeMap<String, Model>();
        before.forEach((id, model) -> {
            if (model.status() == Model.Status.LOCAL || (model.index() != null && unread.contains(model.index()))) {
                after.put(id, model);
            }
        });
        read.forEach((index, entries) -> entries.forEach((id, entry) -> after.computeIfAbsent(
                id,
                it -> before.getOrDefault(
                                id, new Model(id, Model.Status.NOT_DOWNLOADED, null, entry, index, null, 0, null))
                        .listedAs(entry, index))));
        before.forEach((id, model) -> {
            if (model.status() == Model.Status.DOWNLOADED) {
                after.putIfAbsent(id, model.with(Model.Status.LOCAL, model.tree(), model.bytes()));
            }
        });
        return after;
    }
}
