package dev.sortie.server.notebook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.backend.shell.Tunnel;
import dev.sortie.model.Threads;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigInteger;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The way in to one port of a service. It has a port of its own, and so an origin that nothing else shares. Each
 * connection carries one request, which is checked; from then on bytes pass as they are, WebSockets included.
 */
final class Door implements AutoCloseable {
    static final String KEY = "sortie_key";
    private static final Logger LOG = LoggerFactory.getLogger(Door.class);
    private static final int MOST_CONNECTIONS = 256;
    private static final int HEAD_MILLIS = 30_000;
    private static final Pattern KEY_IN_QUERY = Pattern.compile("(?<=[?&])" + KEY + "=(\\w*)&?");

    /** The service behind a door. */
    interface Inside {
        /** Whether a key lets in. */
        boolean admits(String key);

        /** Throws with a reason for the user while the service can't be reached. */
        Tunnel open() throws IOException;

        /** What the service itself wants in the header {@code Authorization}, if anything. */
        Optional<String> authorization();

        void used();
    }

    private final ServerSocket listener;
    private final Inside inside;
    private final boolean secure;
    private final Set<Socket> visitors = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("door"));

    /** {@code secure} is whether users reach it by HTTPS. */
    Door(ServerSocket listener, boolean secure, Inside inside) {
        this.listener = listener;
        this.secure = secure;
        this.inside = inside;
        threads.execute(this::accept);
    }

    int port() {
        return listener.getLocalPort();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket visitor = listener.accept();
                if (visitors.size() >= MOST_CONNECTIONS) {
                    visitor.close();
                } else {
                    visitors.add(visitor);
                    threads.execute(() -> serve(visitor));
                }
            } catch (IOException | RejectedExecutionException e) {
                LOG.debug("No visitor", e);
            }
        }
    }

    private void serve(Socket visitor) {
        try (visitor) {
            visitor.setSoTimeout(HEAD_MILLIS);
            visitor.setTcpNoDelay(true);
            var in = new BufferedInputStream(visitor.getInputStream());
            Head request = Head.read(in);
            visitor.setSoTimeout(0);
            if (admit(request, visitor.getOutputStream())) {
                pass(request, in, visitor.getOutputStream());
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("A visit ended early", e);
        } finally {
            visitors.remove(visitor);
        }
    }

    /** Takes Sortie's own marks off a request that may pass, and answers any other. */
    private boolean admit(Head request, OutputStream out) throws IOException {
        String cookie = "sortie_" + port() + "=";
        List<String> cookies = List.of(request.get("Cookie").split("; *"));
        Matcher given = KEY_IN_QUERY.matcher(request.line[1]);
        String key = given.find() ? given.group(1) : null;
        request.line[1] = given.replaceAll("").replaceFirst("[?&]$", "");
        if (key != null
                ? !inside.admits(key)
                : cookies.stream()
                        .noneMatch(it -> it.startsWith(cookie) && inside.admits(it.substring(cookie.length())))) {
            return answer(
                    out,
                    "403 Forbidden",
                    "",
                    "This is someone's notebook. Its owner gets its address from 'sortie notebook ls'.");
        }
        if (fromElsewhere(request)) {
            return answer(out, "403 Forbidden", "", "Pages of other origins may not use this notebook.");
        }
        if (key != null && navigates(request)) {
            return answer(
                    out,
                    "303 See Other",
                    "Location: " + request.line[1].replaceFirst("^[/\\\\]*", "/") + "\r\nSet-Cookie: " + cookie + key
                            + "; Path=/; HttpOnly; SameSite=Lax" + (secure ? "; Secure" : "") + "\r\n",
                    "");
        }
        // Browsers send a host's cookies to all its ports, so those of other notebooks come too.
        request.set(
                "Cookie",
                cookies.stream()
                        .filter(it -> !it.startsWith("sortie_") && !it.startsWith("username-"))
                        .collect(Collectors.joining("; ")));
        inside.authorization().ifPresent(it -> request.set("Authorization", it));
        return true;
    }

    /** The cookie alone would not do, as another port of this host is the same site. */
    private static boolean fromElsewhere(Head request) {
        String origin = request.get("Origin");
        return origin.isEmpty()
                ? request.get("Sec-Fetch-Site").endsWith("-site")
                        && !(navigates(request) && request.get("Sec-Fetch-Dest").equals("document"))
                : !origin.replaceFirst("^https?://", "").equalsIgnoreCase(request.get("Host"));
    }

    private static boolean navigates(Head request) {
        return request.line[0].equals("GET") && request.get("Accept").startsWith("text/html");
    }

    private void pass(Head request, InputStream in, OutputStream out) throws IOException {
        boolean socket = request.get("Upgrade").equalsIgnoreCase("websocket");
        if (!socket) {
            request.set("Connection", "close");
        }
        // What a page reads by itself, as an open tab does all day, is no sign of a person.
        if (!socket
                && (navigates(request)
                        || !request.line[0].matches("GET|HEAD")
                        || (request.get("Referer") + request.get("Sec-Fetch-Mode")).isEmpty())) {
            inside.used();
        }
        String why;
        try (Tunnel tunnel = inside.open()) {
            tunnel.out().write(request.bytes());
            tunnel.out().flush();
            threads.execute(() -> {
                try (tunnel) {
                    if (socket) {
                        copyFrames(in, tunnel.out());
                    } else {
                        copy(in, tunnel.out(), Long.MAX_VALUE);
                    }
                } catch (IOException e) {
                    LOG.debug("A visitor has left", e);
                }
            });
            int first = tunnel.in().read();
            if (first >= 0) {
                relay(first, tunnel.in(), out);
                return;
            }
            why = "nothing answers on its port";
        } catch (IOException e) {
            why = String.valueOf(e.getMessage());
        }
        answer(out, "503 Service Unavailable", "Refresh: 2\r\n", "Not ready: " + why + ".");
    }

    /** Once a reply has begun, a failure can only cut it off. */
    private static void relay(int first, InputStream in, OutputStream out) {
        try {
            out.write(first);
            copy(in, out, Long.MAX_VALUE);
        } catch (IOException e) {
            LOG.debug("A reply was cut off", e);
        }
    }

    /** A message counts as use, but no ping, pong or close. */
    private void copyFrames(InputStream stream, OutputStream out) throws IOException {
        var in = new DataInputStream(stream);
        while (true) {
            int kind = in.readUnsignedByte();
            int size = in.readUnsignedByte();
            byte[] extended = in.readNBytes((size & 0x7F) == 126 ? 2 : (size & 0x7F) == 127 ? 8 : 0);
            if ((kind & 0x08) == 0) {
                inside.used();
            }
            out.write(ByteBuffer.allocate(2 + extended.length)
                    .put((byte) kind)
                    .put((byte) size)
                    .put(extended)
                    .array());
            copy(
                    in,
                    out,
                    (extended.length == 0 ? size & 0x7F : new BigInteger(1, extended).longValue())
                            + (size >= 0x80 ? 4 : 0));
        }
    }

    private static void copy(InputStream in, OutputStream out, long most) throws IOException {
        byte[] buffer = new byte[(int) Math.max(1, Math.min(most, 32 * 1024))];
        for (long left = most; left > 0; ) {
            int read = in.read(buffer, 0, (int) Math.min(buffer.length, left));
            if (read < 0) {
                return;
            }
            out.write(buffer, 0, read);
            out.flush();
            left -= read;
        }
    }

    private static boolean answer(OutputStream out, String status, String headers, String text) throws IOException {
        out.write(("HTTP/1.1 " + status + "\r\n" + headers
                        + "Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\nConnection: close\r\nContent-Length: "
                        + text.getBytes(UTF_8).length + "\r\n\r\n" + text)
                .getBytes(UTF_8));
        out.flush();
        return false;
    }

    @Override
    public void close() {
        threads.shutdown();
        Stream.<Closeable>concat(Stream.of(listener), visitors.stream()).forEach(IOUtils::closeQuietly);
    }
}
