package dev.sortie.runner.ssh;

import dev.sortie.model.Backoff;
import dev.sortie.runner.shell.Session;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Shares the sessions of one account on a host among all the pools and storages that use it. OpenSSH allows ten on a
 * connection, or whatever the host's MaxSessions says, and tells of that limit only by refusing one.
 */
final class SessionLimit {
    private static final int MAX_CONNECTIONS = 8;
    private static final Duration MAX_WAIT = Duration.ofSeconds(20);
    private static final Backoff BACKOFF = new Backoff(10, 500);

    /** An account's connections, which are numbered from 0. */
    interface Connections {
        /** Logs in if need be. */
        Session open(int connection) throws IOException;

        /** Whether a further connection is there, or can be had without a person or a one-time code. */
        boolean available(int connection, boolean urgent);
    }

    private final Set<Session> sessions = ConcurrentHashMap.newKeySet();
    private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();

    /** Takes the first connection with room. If there is none, it closes an idle session, or waits for a busy one. */
    Session open(Connections connections) throws IOException {
        long since = System.nanoTime();
        waiting.add(Thread.currentThread());
        try {
            for (int tries = 1; ; tries++) {
                long pause = BACKOFF.millisAfter(tries);
                sessions.removeIf(it -> !it.alive());
                Optional<Session> opened = tryEach(connections, pause == BACKOFF.longestMillis());
                if (opened.isPresent()) {
                    Session session = opened.get();
                    sessions.add(session);
                    session.onClose(() -> sessions.remove(session));
                    return session;
                }
                if (sessions.stream().anyMatch(Session::closeIfIdle) || someWillComeFree()) {
                    since = System.nanoTime();
                } else if (System.nanoTime() - since > MAX_WAIT.toNanos()) {
                    throw new IOException(
                            "the host allows too few sessions on one connection for all the pools that use it, and a further"
                                    + " login is not to be had; use fewer pools there or a key, or have MaxSessions raised in its sshd_config");
                }
                Thread.sleep(pause);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for a session");
        } finally {
            waiting.remove(Thread.currentThread());
        }
    }

    private static Optional<Session> tryEach(Connections connections, boolean urgent) throws IOException {
        for (int i = 0; i < MAX_CONNECTIONS && (i == 0 || connections.available(i, urgent)); i++) {
            try {
                return Optional.of(connections.open(i));
            } catch (Session.Refused full) {
                // The next connection may have room.
            } catch (IOException e) {
                // Only the first connection says whether the host can be reached.
                if (i == 0) {
                    throw e;
                }
                break;
            }
        }
        return Optional.empty();
    }

    /** A transfer may take hours, and is worth waiting for unless it is itself waiting for a second session. */
    private boolean someWillComeFree() {
        return sessions.stream().flatMap(it -> it.borrower().stream()).anyMatch(it -> !waiting.contains(it));
    }
}
