package dev.sortie.e2e.support;

import dev.sortie.model.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Passes connections on to a port, and ends each once so many bytes have gone in one direction. */
public final class FlakyTcpProxy implements AutoCloseable {
    public final AtomicInteger cuts = new AtomicInteger();

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("line"));

    public FlakyTcpProxy(int port, int lasting) throws IOException {
        var unused = threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                var server = new Socket(InetAddress.getLoopbackAddress(), port);
                var unusedUp = threads.submit(() -> pass(client, server, lasting));
                var unusedDown = threads.submit(() -> pass(server, client, lasting));
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    private Void pass(Socket from, Socket to, int lasting) throws IOException {
        try (from;
                to) {
            byte[] buffer = new byte[1 << 16];
            for (int left = lasting, count; left > 0; left -= count) {
                count = from.getInputStream().read(buffer, 0, Math.min(left, buffer.length));
                if (count < 0) {
                    return null;
                }
                to.getOutputStream().write(buffer, 0, count);
            }
            cuts.incrementAndGet();
            return null;
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdown();
    }
}
