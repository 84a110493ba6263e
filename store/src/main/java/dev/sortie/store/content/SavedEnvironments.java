package dev.sortie.store.content;

import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.store.database.Database;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The submitters' environments. They hold secrets, so they are in the database and never in the file store. */
final class SavedEnvironments {
    private record Saved(Map<String, String> environment) {}

    private final Database database;

    SavedEnvironments(Database database) {
        this.database = database;
    }

    void save(RunId run, Map<String, String> environment) {
        database.write(handle -> handle.execute(
                "INSERT INTO environments (run, record) VALUES (?, ?) ON CONFLICT (run) DO UPDATE SET record = excluded.record",
                run.text(),
                Json.write(new Saved(environment))));
    }

    Map<String, String> of(RunId run) throws IOException {
        String record = database.read(
                        handle -> handle.select("SELECT record FROM environments WHERE run = ?", run.text())
                                .mapTo(String.class)
                                .findOne())
                .orElseThrow(() -> new IOException("its environment is not in " + database));
        return Json.read(record, Saved.class).environment();
    }

    void removeAllBut(Set<String> runs) {
        List<String> stored = database.read(handle -> handle.select("SELECT run FROM environments")
                .mapTo(String.class)
                .list());
        stored.stream()
                .filter(it -> !runs.contains(it))
                .forEach(
                        run -> database.write(handle -> handle.execute("DELETE FROM environments WHERE run = ?", run)));
    }
}
