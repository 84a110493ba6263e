package dev.sortie.store.database;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jdbi.v3.core.ConnectionFactory;

/** Keeps connections for reuse. While the database is away a caller fails at once, and the first after that succeeds. */
final class ConnectionPool implements ConnectionFactory, AutoCloseable {
    private static final int MOST = 16;
    private static final long TRUSTED_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int CHECK_SECONDS = 5;

    private record Idle(Connection connection, long since) {}

    private final DatabaseEngine engine;
    private final Deque<Idle> idle = new ConcurrentLinkedDeque<>();
    private final Semaphore room = new Semaphore(MOST);

    ConnectionPool(DatabaseEngine engine) {
        this.engine = engine;
    }

    @Override
    public Connection openConnection() throws SQLException {
        room.acquireUninterruptibly();
        try {
            for (Idle last = idle.pollLast(); last != null; last = idle.pollLast()) {
                if (System.nanoTime() - last.since() < TRUSTED_NANOS
                        || last.connection().isValid(CHECK_SECONDS)) {
                    return last.connection();
                }
                last.connection().close();
                close();
            }
            return engine.connect();
        } catch (SQLException | RuntimeException e) {
            room.release();
            throw e;
        }
    }

    @Override
    public void closeConnection(Connection connection) throws SQLException {
        try {
            if (!connection.isClosed() && connection.getAutoCommit()) {
                idle.add(new Idle(connection, System.nanoTime()));
            } else {
                connection.close();
            }
        } finally {
            room.release();
        }
    }

    /** Closes the idle connections. */
    @Override
    public void close() throws SQLException {
        for (Idle next = idle.poll(); next != null; next = idle.poll()) {
            next.connection().close();
        }
    }
}
