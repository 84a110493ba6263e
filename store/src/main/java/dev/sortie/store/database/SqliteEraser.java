package dev.sortie.store.database;

import dev.sortie.files.Disk;
import dev.sortie.model.SortieException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.jdbi.v3.core.JdbiException;

/**
 * Erases what SQLite keeps of removed records. It overwrites them as they are removed, but not the copies that it made
 * while moving them between pages, nor those in its write-ahead log.
 */
final class SqliteEraser {
    /** The submitters' environments, and the credentials of downloads under way. */
    private static final List<String> WITH_SECRETS = List.of("environments", "catalogue");

    private SqliteEraser() {}

    static void erase(Database database) {
        var settings = new StoredSettings(database);
        try {
            // Rebuilding the whole file holds up all writes for long, so that is done only once.
            if (settings.get(StoredSettings.VACUUMED).isEmpty()) {
                vacuum(database);
                settings.put(StoredSettings.VACUUMED, "yes");
            } else {
                WITH_SECRETS.forEach(table -> rewrite(database, table));
            }
            emptyLog(database);
        } catch (SQLException | JdbiException e) {
            throw SortieException.unavailable("removed records could not be erased from " + database + " ("
                    + Disk.describe(e, database) + "); run 'sortie gc' again once that is put right");
        }
    }

    private static void vacuum(Database database) throws SQLException {
        try (Connection connection = database.engine().connect();
                Statement statement = connection.createStatement()) {
            // The copy is as large as the database, which may not fit in memory.
            statement.execute("PRAGMA temp_store = FILE");
            statement.execute("VACUUM");
        }
    }

    /** Emptying a table overwrites all of its pages. */
    private static void rewrite(Database database, String table) {
        database.write(handle -> {
            handle.execute("CREATE TEMP TABLE kept AS SELECT * FROM " + table);
            handle.execute("DELETE FROM " + table);
            handle.execute("INSERT INTO " + table + " SELECT * FROM kept");
            handle.execute("DROP TABLE kept");
        });
    }

    private static void emptyLog(Database database) throws SQLException {
        try (Connection connection = database.engine().connect();
                Statement statement = connection.createStatement();
                ResultSet outcome = statement.executeQuery("PRAGMA wal_checkpoint(TRUNCATE)")) {
            if (outcome.getBoolean("busy")) {
                throw new SQLException("another program is reading it");
            }
        }
    }
}
