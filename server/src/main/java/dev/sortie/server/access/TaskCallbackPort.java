package dev.sortie.server.access;

import dev.sortie.files.Home;
import dev.sortie.model.Threads;
import dev.sortie.model.config.ServerConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where tasks reach a server that has no address of its own: a loopback port that follows from the store's id, and so
 * stays the same over restarts. SSH hosts lend the same port. It is opened when a task first needs it.
 */
public final class TaskCallbackPort implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TaskCallbackPort.class);
    private static final int FIRST_PORT = 10_200;
    private static final int PORTS = 4000;
    private static final int MOST_THREADS = 256;

    private final Home home;
    private final int port;
    private final ExecutorService threads = new ThreadPoolExecutor(
            0, MOST_THREADS, 1, TimeUnit.MINUTES, new SynchronousQueue<>(), Threads.named("callback"));
    private @Nullable ServerSocket listener;

    public TaskCallbackPort(Home home, String id) {
        this.home = home;
        port = FIRST_PORT + Math.floorMod(id.hashCode(), PORTS);
    }

    public int port() {
        return port;
    }

    synchronized String url() {
        if (listener == null && !threads.isShutdown()) {
            try {
                var opened = new ServerSocket(port, 128, InetAddress.getLoopbackAddress());
                listener = opened;
                threads.execute(() -> accept(opened));
            } catch (IOException e) {
                LOG.warn("Tasks can't reach the server, as port {} is taken", port);
            }
        }
        return "http://" + ServerConfig.Listening.LOOPBACK + ":" + port;
    }

    private void accept(ServerSocket from) {
        while (!from.isClosed()) {
            try {
                relay(from.accept());
            } catch (IOException e) {
                LOG.debug("A task's call was not passed on", e);
            }
        }
    }

    private void relay(Socket task) throws IOException {
        try {
            var server = new Socket(
                    InetAddress.getLoopbackAddress(),
                    URI.create(home.address().orElseThrow().server().url()).getPort());
            threads.execute(() -> {
                try (task;
                        server) {
                    threads.execute(() -> copy(task, server));
                    copy(server, task);
                } catch (IOException | RejectedExecutionException e) {
                    LOG.debug("A task's call ended early", e);
                }
            });
        } catch (IOException | RuntimeException e) {
            task.close();
        }
    }

    private static void copy(Socket from, Socket to) {
        try {
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException e) {
            IOUtils.closeQuietly(to);
        }
    }

    @Override
    public synchronized void close() {
        threads.shutdown();
        IOUtils.closeQuietly(listener);
    }
}
