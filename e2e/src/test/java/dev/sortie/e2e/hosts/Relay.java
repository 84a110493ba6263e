package dev.sortie.e2e.hosts;

import dev.sortie.model.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Passes connections on to a port of the loopback address. It counts the bytes, and can slow, hold or cut them. */
final class Relay implements AutoCloseable {
    /** One direction. */
    static final class Way {
        final AtomicLong bytes = new AtomicLong();
        /** Once it has carried this many, the connection is cut. */
        final AtomicLong cutAt = new AtomicLong(Long.MAX_VALUE);

        volatile long bytesPerSecond = Long.MAX_VALUE;
    }

    final Way up = new Way();
    final Way down = new Way();

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

    Relay(int target) throws IOException {
        Threads.named("relay")
                .newThread(() -> {
                    try {
                        while (true) {
                            Socket client = listener.accept();
                            var server = new Socket(InetAddress.getLoopbackAddress(), target);
                            Threads.named("relay-up")
                                    .newThread(() -> pass(client, server, up))
                                    .start();
                            Threads.named("relay-down")
                                    .newThread(() -> pass(server, client, down))
                                    .start();
                        }
                    } catch (IOException closed) {
                        // The tests are over.
                    }
                })
                .start();
    }

    int port() {
        return listener.getLocalPort();
    }

    void reset() {
        for (Way way : List.of(up, down)) {
            way.bytes.set(0);
            way.cutAt.set(Long.MAX_VALUE);
            way.bytesPerSecond = Long.MAX_VALUE;
        }
    }

    private static void pass(Socket from, Socket to, Way way) {
        byte[] buffer = new byte[1 << 16];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int count = from.getInputStream().read(buffer);
                    count >= 0;
                    count = from.getInputStream().read(buffer)) {
                if (way.bytes.addAndGet(count) >= way.cutAt.get()) {
                    way.cutAt.set(Long.MAX_VALUE);
                    return;
                }
                LockSupport.parkNanos(count * 1_000_000_000L / way.bytesPerSecond);
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException ended) {
            // The other direction has closed both.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
