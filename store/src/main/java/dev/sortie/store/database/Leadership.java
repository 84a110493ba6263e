package dev.sortie.store.database;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Outage;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One server's side of the row that says who leads a PostgreSQL store. Each takeover starts a new term, and a write
 * locks the row of its own term, so it commits before a takeover or never. No two machines' clocks are compared: the
 * leader counts from before it sent a heartbeat, and a standby from after it saw that.
 */
public final class Leadership implements AutoCloseable {
    private static final long NO_TERM = -1;
    private static final String LOCK_TIMEOUT = "55P03";
    private static final String END_WRITERS = """
            SELECT pg_terminate_backend(pid) FROM pg_locks
            WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND relation = 'leadership'::regclass AND mode <> 'AccessShareLock' AND pid <> pg_backend_pid()""";

    /**
     * The row at one moment. It changes with every heartbeat.
     *
     * @param home names the leader's home; null if nobody leads
     * @param lease how long it has to stay the same before it may be taken
     */
    record Seen(long term, long beat, @Nullable String home, String description, Duration lease) {}

    /** Two clocks, since one stands still while a machine is suspended and the other can be set back. */
    private record Moment(long nanos, long millis) {
        static Moment now() {
            return new Moment(System.nanoTime(), System.currentTimeMillis());
        }

        long ageMillis() {
            return Math.max(
                    TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos), System.currentTimeMillis() - millis);
        }
    }

    private final Postgres database;
    private final Duration lease;
    private @Nullable Connection connection;
    private volatile long term = NO_TERM;
    private volatile @Nullable Moment confirmedAt;
    private volatile @Nullable SQLException lastFailure;

    Leadership(Postgres database, Duration lease) {
        this.database = database;
        this.lease = lease;
    }

    Duration lease() {
        return lease;
    }

    public synchronized Seen read() {
        try (PreparedStatement select = prepare("SELECT term, beat, home, description, lease_millis FROM leadership");
                ResultSet row = select.executeQuery()) {
            row.next();
            return new Seen(
                    row.getLong(1),
                    row.getLong(2),
                    row.getString(3),
                    row.getString(4),
                    Duration.ofMillis(row.getLong(5)));
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    /** Starts a new term, unless the row has changed. The caller must know that its leader is no longer acting. */
    public synchronized boolean take(Seen seen, String home, String description) {
        Moment asked = Moment.now();
        try (PreparedStatement update = prepare(
                "UPDATE leadership SET term = term + 1, home = ?, description = ?, lease_millis = ? WHERE term = ? AND beat = ?",
                home,
                description,
                lease.toMillis(),
                seen.term(),
                seen.beat())) {
            if (update.executeUpdate() == 0) {
                return false;
            }
        } catch (SQLException e) {
            if (!LOCK_TIMEOUT.equals(e.getSQLState())) {
                throw failed(e);
            }
            endWriters(seen);
            return false;
        }
        term = seen.term() + 1;
        confirmedAt = asked;
        return true;
    }

    /** Sends a heartbeat. False if another server has taken over. */
    synchronized boolean renew() {
        Moment asked = Moment.now();
        try (PreparedStatement update = prepare("UPDATE leadership SET beat = beat + 1 WHERE term = ?", term)) {
            boolean leads = update.executeUpdate() == 1;
            confirmedAt = leads ? asked : null;
            lastFailure = null;
            return leads;
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    /** Ends the term, so that a standby need not wait. */
    synchronized void resign() {
        long ended = term;
        term = NO_TERM;
        confirmedAt = null;
        try (PreparedStatement update = prepare("UPDATE leadership SET home = NULL WHERE term = ?", ended)) {
            update.executeUpdate();
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    /** Whether nobody else can be leading now. The last third of the lease is left for commands that are under way. */
    boolean isConfirmed() {
        Moment confirmed = confirmedAt;
        return confirmed != null && confirmed.ageMillis() < lease.toMillis() * 2 / 3;
    }

    boolean expired() {
        Moment confirmed = confirmedAt;
        return confirmed == null || confirmed.ageMillis() >= lease.toMillis();
    }

    void require() {
        if (!isConfirmed()) {
            SQLException cause = lastFailure;
            throw database.unavailable(
                    cause != null ? cause : new SQLException("it does not confirm that this server leads"));
        }
    }

    void fence(Connection writing) throws SQLException {
        try (PreparedStatement lock =
                writing.prepareStatement("SELECT term FROM leadership WHERE term = ? FOR KEY SHARE")) {
            lock.setLong(1, term);
            try (ResultSet row = lock.executeQuery()) {
                if (!row.next()) {
                    confirmedAt = null;
                    throw new SQLException("this server does not lead it", "55000");
                }
            }
        }
    }

    /** A leader that hangs in the middle of a write keeps its lock until its session is ended. */
    private void endWriters(Seen seen) {
        try (PreparedStatement end = prepare(
                END_WRITERS + " AND EXISTS (SELECT FROM leadership WHERE term = ? AND beat = ?)",
                seen.term(),
                seen.beat())) {
            end.execute();
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    private PreparedStatement prepare(String sql, Object... values) throws SQLException {
        if (connection == null) {
            connection = database.connect();
            connection.setNetworkTimeout(Runnable::run, (int) lease.toMillis());
            try (PreparedStatement set = connection.prepareStatement("SET lock_timeout = '500ms'")) {
                set.execute();
            }
        }
        PreparedStatement statement = requireNonNull(connection).prepareStatement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    private Outage failed(SQLException failure) {
        lastFailure = failure;
        try {
            close();
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
        return database.unavailable(failure);
    }

    @Override
    public synchronized void close() throws SQLException {
        try (Connection open = connection) {
            connection = null;
        }
    }
}
