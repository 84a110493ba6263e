package dev.sortie.e2e.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.kit.Harness;
import dev.sortie.model.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Serves files on loopback, by range, as badly as a test asks. */
public final class Web implements AutoCloseable {
    public final Map<String, Path> files = new ConcurrentHashMap<>();
    /** The offset of each request for a range. */
    public final List<Long> resumedAt = new CopyOnWriteArrayList<>();

    public final AtomicInteger open = new AtomicInteger();
    public volatile boolean statesLength = true;
    /** The first reply to get this far ends there. */
    public volatile long cutAt = Long.MAX_VALUE;
    /** From here on a reply only trickles. */
    public volatile long slowFrom = Long.MAX_VALUE;

    private final ServerSocket listener =
            Harness.unchecked(() -> new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("web"));

    public Web() {
        threads.execute(() -> {
            try {
                while (true) {
                    Socket client = listener.accept();
                    threads.execute(() -> serve(client));
                }
            } catch (IOException ignored) {
                // Closed.
            }
        });
    }

    public String url(String path) {
        return "http://127.0.0.1:" + listener.getLocalPort() + path;
    }

    private void serve(Socket client) {
        open.incrementAndGet();
        try (client) {
            List<String> head = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))
                    .lines()
                    .takeWhile(it -> !it.isEmpty())
                    .toList();
            Path file = files.get(head.get(0).split(" ")[1]);
            long from = head.stream()
                    .filter(it -> it.startsWith("Range:"))
                    .mapToLong(it -> Long.parseLong(it.replaceAll("\\D", "")))
                    .sum();
            long size = file == null ? 0 : Files.size(file);
            OutputStream out = client.getOutputStream();
            out.write(("HTTP/1.0 " + (file == null ? 404 : from >= size ? 416 : from > 0 ? 206 : 200) + " -\r\nETag: v"
                            + size + "\r\n" + (statesLength ? "Content-Length: " + (size - from) + "\r\n" : "")
                            + "\r\n")
                    .getBytes(UTF_8));
            if (from > 0) {
                resumedAt.add(from);
            }
            if (file != null) {
                send(file, from, size, out);
            }
        } catch (IOException ignored) {
            // The client has gone.
        } finally {
            open.decrementAndGet();
        }
    }

    private void send(Path file, long from, long size, OutputStream out) throws IOException {
        byte[] buffer = new byte[1 << 20];
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(from);
            for (long at = from; at < size; ) {
                if (at == cutAt) {
                    cutAt = Long.MAX_VALUE;
                    return;
                }
                if (at >= slowFrom) {
                    LockSupport.parkNanos(10_000_000);
                }
                int read = in.read(
                        buffer,
                        0,
                        at >= slowFrom ? 1 : (int) Math.min(buffer.length, at < cutAt ? cutAt - at : buffer.length));
                out.write(buffer, 0, read);
                at += read;
            }
        }
    }

    @Override
    public void close() throws IOException {
        threads.shutdownNow();
        listener.close();
    }
}
