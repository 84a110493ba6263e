package dev.sortie.store.records;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.api.AuditEntry;
import dev.sortie.model.api.Token;
import dev.sortie.model.api.User;
import dev.sortie.model.config.Secret;
import dev.sortie.store.database.Database;
import dev.sortie.store.database.StoredSettings;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Users, the hashes of their tokens, and the audit log. */
public final class AccountStore {
    private final Database database;

    public AccountStore(Database database) {
        this.database = database;
    }

    public List<User> users() {
        return users("ORDER BY name");
    }

    public Optional<User> user(String name) {
        return users("WHERE name = ?", name).stream().findFirst();
    }

    public Optional<User> holderOf(Hash token) {
        return users("JOIN tokens ON holder = name WHERE hash = ?", token.hex()).stream()
                .findFirst();
    }

    public void put(User user) {
        database.write(handle -> handle.execute(
                "INSERT INTO users (name, record) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record",
                user.name(),
                Json.write(user)));
    }

    /** Their tokens go too, and what they uploaded is no longer theirs. Their runs stay with their teams. */
    public void remove(String name) {
        database.write(handle -> {
            handle.execute("DELETE FROM tokens WHERE holder = ?", name);
            handle.execute("DELETE FROM grants WHERE holder = ?", Grants.ofUser(name));
            handle.execute("DELETE FROM users WHERE name = ?", name);
        });
    }

    public void add(Token token, Hash hash) {
        database.write(handle -> handle.execute(
                "INSERT INTO tokens (hash, id, holder, label, created_at) VALUES (?, ?, ?, ?, ?)",
                hash.hex(),
                token.id(),
                token.user(),
                token.label(),
                token.createdAt().toEpochMilli()));
    }

    public List<Token> tokens() {
        return database.read(handle -> handle.select(
                        "SELECT id, holder, label, created_at FROM tokens ORDER BY holder, created_at")
                .map((row, context) -> new Token(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        Instant.ofEpochMilli(row.getLong(4)),
                        null))
                .list());
    }

    public void revoke(String id) {
        database.write(handle -> handle.execute("DELETE FROM tokens WHERE id = ?", id));
    }

    public void log(AuditEntry entry) {
        database.write(handle -> handle.execute("INSERT INTO audit (record) VALUES (?)", Json.write(entry)));
    }

    /** The latest entries, newest first; all for a limit of 0. */
    public List<AuditEntry> audit(int limit) {
        return database.read(handle -> handle.select(
                        "SELECT record FROM audit ORDER BY number DESC LIMIT ?", limit == 0 ? Integer.MAX_VALUE : limit)
                .map((row, context) -> Json.read(row.getString(1), AuditEntry.class))
                .list());
    }

    /** What tasks' tokens are signed with. It is made on first use, and a standby finds the same. */
    public synchronized String taskKey() {
        var settings = new StoredSettings(database);
        return settings.get(StoredSettings.TASK_KEY).orElseGet(() -> {
            String key = Secret.random().reveal();
            settings.put(StoredSettings.TASK_KEY, key);
            return key;
        });
    }

    private List<User> users(String clause, Object... values) {
        return database.read(handle -> handle.select("SELECT record FROM users " + clause, values)
                .map((row, context) -> Json.read(row.getString(1), User.class))
                .list());
    }
}
