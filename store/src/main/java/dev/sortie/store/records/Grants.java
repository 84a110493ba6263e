package dev.sortie.store.records;

import dev.sortie.model.Hash;
import dev.sortie.store.database.Database;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Which teams and users have which stored content. To know a hash is not enough to read it, or to learn that it is stored. */
public final class Grants {
    private static final int PER_QUERY = 500;

    private final Database database;

    public Grants(Database database) {
        this.database = database;
    }

    /** A team is a holder under its own name. */
    public static String ofUser(String user) {
        return "@" + user;
    }

    /** Those of the hashes that none of the holders has. */
    public List<Hash> lacking(List<String> holders, List<Hash> hashes) {
        var held = new HashSet<String>();
        for (int from = 0; from < hashes.size(); from += PER_QUERY) {
            List<String> some = hashes.subList(from, Math.min(hashes.size(), from + PER_QUERY)).stream()
                    .map(Hash::hex)
                    .toList();
            held.addAll(database.read(handle -> handle.select(
                            "SELECT hash FROM grants WHERE hash IN (" + places(some) + ") AND holder IN ("
                                    + places(holders) + ")",
                            Stream.concat(some.stream(), holders.stream()).toArray())
                    .mapTo(String.class)
                    .list()));
        }
        return hashes.stream().filter(it -> !held.contains(it.hex())).toList();
    }

    public void give(String holder, Collection<Hash> hashes) {
        each(
                "INSERT INTO grants (hash, holder) VALUES (?, ?) ON CONFLICT DO NOTHING",
                hashes.stream().map(it -> List.of(it.hex(), holder)).toList());
    }

    public void withdrawAll(String holder) {
        database.write(handle -> handle.execute("DELETE FROM grants WHERE holder = ?", holder));
    }

    /** Forgets content that is no longer stored. */
    public void retain(Predicate<Hash> stored) {
        var all = new ArrayList<String>();
        database.scan((row, context) -> row.getString(1), all::add, "SELECT DISTINCT hash FROM grants");
        each(
                "DELETE FROM grants WHERE hash = ?",
                all.stream()
                        .filter(it -> !stored.test(new Hash(it)))
                        .map(List::of)
                        .toList());
    }

    private void each(String sql, List<List<String>> rows) {
        if (!rows.isEmpty()) {
            database.write(handle -> {
                var batch = handle.prepareBatch(sql);
                rows.forEach(row -> batch.add(row.toArray()));
                batch.execute();
            });
        }
    }

    static String places(Collection<?> values) {
        return String.join(", ", Collections.nCopies(values.size(), "?"));
    }
}
