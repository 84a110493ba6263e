package dev.sortie.store.database;

import java.util.Optional;

/** Single values that belong to one installation. A backup leaves them out. */
public final class StoredSettings {
    /** See {@link Store#id}. */
    public static final String ID = "id";
    /** The kind of file store that has been marked with the id, once one has. */
    public static final String FILE_STORE = "file_store";
    /** The last leader's {@link Store#nodeHome}. */
    public static final String NODE_HOME = "node_home";
    /** The folder of a backup whose restore has begun and not finished. */
    public static final String RESTORING = "restoring";

    /** Set once the free space that an earlier release left in an SQLite file has been dropped. */
    static final String VACUUMED = "vacuumed";

    /** See {@link AccountStore#taskKey}. */
    public static final String TASK_KEY = "task_key";

    private final Database database;

    public StoredSettings(Database database) {
        this.database = database;
    }

    public Optional<String> get(String name) {
        return database.read(handle -> handle.select("SELECT value FROM settings WHERE name = ?", name)
                .mapTo(String.class)
                .findOne());
    }

    /** Writes nothing if the value is there, so that a server starts on a full disk. */
    public void put(String name, String value) {
        if (!get(name).equals(Optional.of(value))) {
            database.write(handle -> handle.execute(
                    "INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
                    name,
                    value));
        }
    }

    public void remove(String name) {
        database.write(handle -> handle.execute("DELETE FROM settings WHERE name = ?", name));
    }
}
