package dev.sortie.store.records;

import dev.sortie.model.Json;
import dev.sortie.model.state.MachineLedger;
import dev.sortie.store.database.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The machines that pools have rented. */
public final class MachineStore {
    private final Database database;

    public MachineStore(Database database) {
        this.database = database;
    }

    /** The names of the machines that are not known to be gone, by pool. */
    public Map<String, List<String>> unsettled() {
        var all = new TreeMap<String, List<String>>();
        database.scan(
                (row, context) -> Map.entry(row.getString(1), row.getString(2)),
                it -> all.computeIfAbsent(it.getKey(), pool -> new ArrayList<>())
                        .add(it.getValue()),
                "SELECT pool, name FROM machines WHERE record IS NOT NULL ORDER BY name");
        return all;
    }

    public MachineLedger ledger(String pool) {
        return new MachineLedger() {
            @Override
            public <T> Map<String, T> machines(Class<T> type) {
                var all = new TreeMap<String, T>();
                database.scan(
                        (row, context) -> Map.entry(row.getString(1), Json.read(row.getString(2), type)),
                        it -> all.put(it.getKey(), it.getValue()),
                        "SELECT name, record FROM machines WHERE pool = ? AND record IS NOT NULL",
                        pool);
                return all;
            }

            @Override
            public void put(String machine, Object record) {
                database.write(handle -> handle.execute(
                        "INSERT INTO machines (pool, name, cost, record) VALUES (?, ?, 0, ?) ON CONFLICT (pool, name) DO UPDATE SET record = excluded.record",
                        pool,
                        machine,
                        Json.write(record)));
            }

            @Override
            public void settle(String machine, double cost) {
                database.write(handle -> handle.execute(
                        "UPDATE machines SET cost = cost + ?, record = NULL WHERE pool = ? AND name = ? AND record IS NOT NULL",
                        cost,
                        pool,
                        machine));
            }

            @Override
            public double settled() {
                return database.read(
                        handle -> handle.select("SELECT coalesce(sum(cost), 0) FROM machines WHERE pool = ?", pool)
                                .mapTo(Double.class)
                                .one());
            }
        };
    }
}
