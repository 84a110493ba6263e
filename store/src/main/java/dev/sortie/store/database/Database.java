package dev.sortie.store.database;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.StoreConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.mapper.RowMapper;
import org.jdbi.v3.core.statement.StatementExceptions;
import org.jspecify.annotations.Nullable;

/** SQLite or PostgreSQL. What can't reach it throws an {@link Outage}. */
public final class Database implements AutoCloseable {
    /** The migrations that electing a leader needs. The others wait for one, since an older release may be leading. */
    private static final int FOR_ELECTION = 1;

    private static final int ROWS_AT_ONCE = 2000;

    /** Uses a connection for as long as the call lasts. */
    public interface Work<T> {
        T apply(Connection connection) throws SQLException, IOException;
    }

    private final DatabaseEngine engine;
    private final ConnectionPool connections;
    private final Jdbi jdbi;

    private Database(DatabaseEngine engine) {
        this(engine, new ConnectionPool(engine), null);
    }

    private Database(DatabaseEngine engine, ConnectionPool connections, @Nullable Connection only) {
        this.engine = engine;
        this.connections = connections;
        jdbi = only == null ? Jdbi.create(connections) : Jdbi.create(only);
        // Otherwise a failure's message lists the statement's values, which may be secrets.
        jdbi.getConfig(StatementExceptions.class).setMessageRendering(StatementExceptions.MessageRendering.NONE);
    }

    /** Connects, and changes nothing that a running server relies on. */
    public static Database open(Home home, StoreConfig config) throws IOException {
        if (config.database() == null) {
            return new Database(new Sqlite(home.root().resolve("sortie.db")));
        }
        var postgres = new Postgres(config.database());
        postgres.checkLogin();
        return new Database(postgres);
    }

    /** For reading in a connection's open transaction. The caller closes the connection, and not the result. */
    public Database through(Connection connection) {
        return new Database(engine, connections, connection);
    }

    /** Leaves nothing of removed records in an SQLite database's files. PostgreSQL's files are its admin's matter. */
    public void eraseRemoved() {
        if (engine instanceof Sqlite) {
            SqliteEraser.erase(this);
        }
    }

    /** Whether other servers may reach it. */
    public boolean shared() {
        return engine instanceof Postgres;
    }

    /** Nothing for SQLite, where the home's lock settles who leads. */
    public Optional<Leadership> leadership() {
        return engine instanceof Postgres postgres ? Optional.of(postgres.leadership()) : Optional.empty();
    }

    /** Whether it is certain that no other server leads, now and for a little while. */
    public boolean leads() {
        return leadership().map(Leadership::isConfirmed).orElse(true);
    }

    /** Whether the little while after {@link #leads} is over too, so that another server may be acting by now. */
    public boolean leadExpired() {
        return leadership().map(Leadership::expired).orElse(false);
    }

    /** Call this right before acting on anything that another server could take over. */
    public void requireLead() {
        leadership().ifPresent(Leadership::require);
    }

    /** The folder of a database that is a file. */
    public Optional<Path> folder() {
        return engine instanceof Sqlite sqlite ? Optional.of(Disk.parent(sqlite.file())) : Optional.empty();
    }

    /** Makes the tables that an election and {@link StoreLocation#check} need. */
    public void prepareElection() throws IOException, SQLException {
        migrateTo(FOR_ELECTION);
    }

    /** A failure in plain words. */
    public String describe(SQLException failure) {
        return engine.outage(failure).map(Outage::getMessage).orElseGet(() -> Disk.describe(failure, engine));
    }

    /** The number of the last migration applied. Refuses a schema that is newer than this release. */
    public int version() throws IOException {
        int found = directly(engine::version);
        if (found > Migrations.LATEST) {
            throw SortieException.unavailable(engine + " was written by a newer Sortie (schema " + found
                    + "; this one reads up to " + Migrations.LATEST + "); upgrade Sortie");
        }
        return found;
    }

    public void migrateTo(int version) throws IOException, SQLException {
        if (version() < version) {
            engine.migrate(version);
            connections.close();
        }
    }

    public <T> T read(Function<Handle, T> work) {
        try {
            return jdbi.withHandle(work::apply);
        } catch (RuntimeException e) {
            throw explained(e);
        }
    }

    /** Passes on a query's rows without holding them all. */
    public <T> void scan(RowMapper<T> mapper, Consumer<T> each, String sql, Object... values) {
        Function<Handle, Integer> query = handle -> handle.select(sql, values)
                .setFetchSize(ROWS_AT_ONCE)
                .map(mapper)
                .forEachWithCount(each);
        // PostgreSQL streams only within a transaction; in SQLite one would hold the writer up.
        read(shared() ? handle -> handle.inTransaction(query::apply) : query);
    }

    /** One transaction, which commits only if this server still leads. Every write but the loop's goes through here. */
    public void write(Consumer<Handle> work) {
        try {
            jdbi.useTransaction(handle -> {
                engine.fence(handle.getConnection());
                work.accept(handle);
            });
        } catch (SQLException e) {
            throw explained(new IllegalStateException(e));
        } catch (RuntimeException e) {
            throw explained(e);
        }
    }

    /** Whether a backup is being taken, which needs every file that the database referred to when it began. */
    public boolean beingBackedUp() throws IOException {
        return directly(engine::backupAnnounced);
    }

    public DatabaseEngine engine() {
        return engine;
    }

    public <T> T directly(Work<T> work) throws IOException {
        try {
            Connection connection = connections.openConnection();
            try {
                return work.apply(connection);
            } finally {
                connections.closeConnection(connection);
            }
        } catch (SQLException e) {
            throw explained(new IllegalStateException(e.getMessage(), e));
        }
    }

    private RuntimeException explained(RuntimeException failure) {
        for (Throwable cause = failure; cause != null && !(cause instanceof Outage); cause = cause.getCause()) {
            Optional<Outage> outage = cause instanceof SQLException sql ? engine.outage(sql) : Optional.empty();
            if (outage.isPresent()) {
                return outage.get();
            }
        }
        return failure;
    }

    @Override
    public String toString() {
        return engine.toString();
    }

    @Override
    public void close() throws SQLException {
        try (connections) {
            if (engine instanceof Postgres postgres) {
                postgres.leadership().close();
            }
        }
    }

    public static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
