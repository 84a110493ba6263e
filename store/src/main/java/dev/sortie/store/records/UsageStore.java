package dev.sortie.store.records;

import dev.sortie.model.api.UsageRow;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.Usage;
import dev.sortie.store.database.Database;
import java.util.List;
import java.util.function.Consumer;

/** Reads what has been used. It outlives the runs that it came from. */
public final class UsageStore {
    private final Database database;

    public UsageStore(Database database) {
        this.database = database;
    }

    public void forEachSince(long millis, Consumer<Usage> each) {
        database.scan(
                (row, context) -> new Usage(
                        row.getLong(1),
                        new Owner(row.getString(2), row.getString(3)),
                        row.getString(4),
                        row.getDouble(5),
                        row.getDouble(6),
                        row.getDouble(7)),
                each,
                "SELECT hour, team, submitter, pool, cpu_seconds, gpu_seconds, memory_seconds FROM usage WHERE hour >= ?",
                millis / Usage.HOUR_MILLIS);
    }

    /** From the hour that holds one time up to the one that holds another. */
    public List<UsageRow> totals(long fromMillis, long toMillis) {
        return database.read(handle -> handle.select(
                        "SELECT team, submitter, pool, sum(gpu_seconds), sum(cpu_seconds) FROM usage WHERE hour BETWEEN ? AND ? GROUP BY 1, 2, 3 ORDER BY 1, 2, 3",
                        fromMillis / Usage.HOUR_MILLIS,
                        toMillis / Usage.HOUR_MILLIS)
                .map((row, context) -> new UsageRow(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getDouble(4) / 3600,
                        row.getDouble(5) / 3600))
                .list());
    }
}
