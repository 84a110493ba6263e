package dev.sortie.store.database;

import dev.sortie.model.Outage;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** All that differs between SQLite and PostgreSQL. Its {@code toString} names the database for users. */
public sealed interface DatabaseEngine permits Sqlite, Postgres {

    /** Lasts until closed. Closing fails if it was lost meanwhile. */
    interface Hold extends AutoCloseable {
        @Override
        void close() throws IOException, SQLException;
    }

    Connection connect() throws SQLException;

    /** The number of the last migration applied, or 0. */
    int version(Connection connection) throws SQLException;

    /** Applies the migrations up to a number. */
    void migrate(int target) throws SQLException;

    /** The statement that begins a transaction that writes. */
    String begin();

    /** The first step of every transaction that writes. Throws if this server may no longer write. */
    void fence(Connection connection) throws SQLException;

    /** Text for after a table's name, which makes a query use an index that the planner would pass over. */
    String using(String index);

    /** Begins a transaction that sees one state, streams its rows and holds no writer up. Closing ends it. */
    void beginSnapshot(Connection connection) throws SQLException;

    /** Makes a table's {@code ${serial}} column go on after the rows that were put in with their numbers. */
    void continueSerials(Connection connection, String table) throws SQLException;

    /** Tells servers that a backup is being taken. */
    Hold announceBackup() throws IOException, SQLException;

    boolean backupAnnounced(Connection connection) throws IOException, SQLException;

    /** The failure as an outage, if it says nothing about the statement that met it. */
    Optional<Outage> outage(SQLException failure);
}
