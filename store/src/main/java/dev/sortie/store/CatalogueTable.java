package dev.sortie.store;

import dev.sortie.model.Json;
import dev.sortie.store.database.Database;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The catalogue's records of one kind, by name. */
public final class CatalogueTable<T> {
    public static final String DATASET = "dataset";
    public static final String MODEL = "model";

    private final Database database;
    private final String kind;
    private final Class<T> type;

    public CatalogueTable(Store store, String kind, Class<T> type) {
        this(store.database(), kind, type);
    }

    CatalogueTable(Database database, String kind, Class<T> type) {
        this.database = database;
        this.kind = kind;
        this.type = type;
    }

    public List<T> all() {
        return select("ORDER BY name", kind);
    }

    public Optional<T> get(String name) {
        return select("AND name = ?", kind, name).stream().findFirst();
    }

    public void put(String name, T record) {
        change(Map.of(name, record), List.of());
    }

    public void remove(String name) {
        change(Map.of(), List.of(name));
    }

    /** All or nothing. */
    public void change(Map<String, T> put, Collection<String> removed) {
        database.write(handle -> {
            removed.forEach(name -> handle.execute("DELETE FROM catalogue WHERE kind = ? AND name = ?", kind, name));
            put.forEach((name, record) -> handle.execute(
                    "INSERT INTO catalogue (kind, name, record) VALUES (?, ?, ?) ON CONFLICT (kind, name) DO UPDATE SET record = excluded.record",
                    kind,
                    name,
                    Json.write(record)));
        });
    }

    private List<T> select(String clause, Object... values) {
        return database.read(handle -> handle.select("SELECT record FROM catalogue WHERE kind = ? " + clause, values)
                .map((row, context) -> Json.read(row.getString(1), type))
                .list());
    }
}
