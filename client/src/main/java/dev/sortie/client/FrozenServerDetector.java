package dev.sortie.client;

import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Tells a frozen server from a busy one. The system accepts connections for a frozen process, so a request to it just
 * waits, as one to a busy server may for minutes. While a request waits, this asks for the server's status, which a busy
 * server answers at once. A server on this machine counts as frozen only if it also uses no CPU time.
 */
public final class FrozenServerDetector {
    /** The cause of a {@link SortieException} that tells of a frozen server. */
    public static final class Frozen extends Exception {
        private static final long serialVersionUID = 1;
    }

    private static final Duration SUSPENDED_LIMIT = Duration.ofSeconds(2);
    private static final Duration LOCAL_LIMIT = Duration.ofSeconds(10);

    /** Nothing but its silence tells of a server elsewhere, and the network may be slow too. */
    private static final Duration REMOTE_LIMIT = Duration.ofSeconds(20);

    private final Endpoint server;
    private volatile boolean frozen;

    FrozenServerDetector(Endpoint server) {
        this.server = server;
    }

    /** A blocked socket can't be interrupted, so the work is done on another thread, which is left behind if the server is frozen. */
    <T> T await(Callable<T> work) throws IOException {
        Future<T> job = Threads.inBackground(work);
        Future<Boolean> probe = null;
        while (!endsWithin(job, server.process() == null && probe != null ? 3000 : 1000)) {
            if (probe != null && probe.isDone() && !Threads.result(probe)) {
                frozen = true;
                throw failure(server.toString(), server.process());
            }
            if (probe == null || probe.isDone()) {
                probe = Threads.inBackground(this::isResponsive);
            }
        }
        return Threads.result(job);
    }

    /** What to tell the user. The process is null for a server elsewhere. */
    public static SortieException failure(String where, @Nullable ServerProcess process) {
        return new SortieException(
                SortieException.Code.UNAVAILABLE,
                "the server at " + where
                        + (process == null
                                ? " accepts connections but does not answer; try again later, or have its admin restart it"
                                : " (pid " + process.pid()
                                        + ") is frozen; end it with 'sortie server stop'. Running tasks go on, and the next command starts a new one"),
                new Frozen());
    }

    /** A reply that is read later, with the same watch on every read. */
    InputStream watched(InputStream reply, int bufferBytes) {
        var watched = new FilterInputStream(reply) {
            @Override
            public int read(byte[] bytes, int from, int most) throws IOException {
                return await(() -> reply.read(bytes, from, most));
            }

            /** Closing would wait for the read that was left behind. */
            @Override
            public void close() throws IOException {
                if (!frozen) {
                    reply.close();
                }
            }
        };
        return new BufferedInputStream(watched, bufferBytes);
    }

    private boolean isResponsive() {
        ServerProcess process = server.process();
        if (process == null) {
            return answers(REMOTE_LIMIT);
        }
        Optional<Duration> before = process.cpuTime();
        boolean suspended = process.suspended();
        return answers(suspended ? SUSPENDED_LIMIT : LOCAL_LIMIT)
                || !process.cpuTime().equals(before)
                || process.suspended() != suspended;
    }

    /** Any status will do. If no connection can be made, the request that waits finds that out for itself. */
    private boolean answers(Duration limit) {
        try {
            HttpURLConnection probe = HttpTransport.connection(server, "GET", "/api/v1/server", (int) limit.toMillis());
            probe.getResponseCode();
            probe.disconnect();
            return true;
        } catch (IOException e) {
            return !(e instanceof SocketTimeoutException);
        }
    }

    /** An interrupt is kept for the caller, as it would be by a socket. */
    private static boolean endsWithin(Future<?> job, long millis) {
        boolean interrupted = Thread.interrupted();
        try {
            job.get(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
        } catch (TimeoutException e) {
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        return job.isDone();
    }
}
