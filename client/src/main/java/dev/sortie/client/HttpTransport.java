package dev.sortie.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.files.Proxies;
import dev.sortie.model.Backoff;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.ApiError;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.security.cert.CertificateException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/**
 * Makes HTTP requests, and repeats one whose server went away. It uses {@link HttpURLConnection}, which starts a
 * quarter of a second sooner than the JDK's newer client.
 */
final class HttpTransport {
    static final int TRIES = 5;
    /** How often a request waits for the server's limit on the rate. */
    private static final Backoff BACKOFF = new Backoff(40, 500);

    private static final int MOST_SLOWED = 120;
    private static final int FILE_BUFFER_BYTES = 1 << 20;

    private static final int CONNECT_MILLIS = 10_000;
    private static final int READ_MILLIS = 600_000;
    /** The server answers a poll within 20 s. After a laptop's sleep, nothing else shows that the connection is gone. */
    private static final int POLL_MILLIS = 45_000;

    /** Reads a successful reply. */
    interface Reply<T> {
        T read(HttpURLConnection connection) throws IOException;
    }

    /** A path under {@code /api/v1} with its query. */
    static final class Route {
        private final StringBuilder text = new StringBuilder("/api/v1");
        /** Tells the server that a repeat is the same change. */
        private final long key = ThreadLocalRandom.current().nextLong();

        private char separator = '?';
        private int readMillis = READ_MILLIS;
        private int tries = TRIES;
        private long offset;

        Route(Object... parts) {
            for (Object part : parts) {
                text.append('/').append(encode(part));
            }
        }

        /** Adds a parameter unless its value is null. */
        Route with(String name, @Nullable Object value) {
            if (value != null) {
                text.append(separator).append(name).append('=').append(encode(value));
                separator = '&';
            }
            return this;
        }

        /** For what is asked again and again while a command waits. */
        Route polled() {
            readMillis = POLL_MILLIS;
            return this;
        }

        /** For work that takes as long as the store is large. */
        Route unhurried() {
            readMillis = 0;
            return this;
        }

        /** For a request whose caller has a better way to go on than repeating it. */
        Route once() {
            tries = 1;
            return this;
        }

        private static String encode(Object value) {
            return URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20");
        }
    }

    final TransferListener listener;
    private final Endpoint.Source source;
    private volatile @Nullable Endpoint endpoint;

    HttpTransport(Endpoint.Source source, TransferListener listener) {
        this.listener = listener;
        this.source = source;
    }

    <T> T json(String method, Route route, @Nullable Object body, Class<T> type) {
        return send(method, route, body == null ? null : out -> out.write(Json.bytes(body)), connection -> {
            try (InputStream in = new ResponseBody(connection)) {
                return Json.MAPPER.readValue(in.readAllBytes(), type);
            }
        });
    }

    /** The reply's body, to be read and closed by the caller. */
    InputStream stream(Route route) {
        ResponseBody body = send(
                "GET",
                route,
                null,
                connection -> new ResponseBody(connection, (offset, cause) -> {
                    throw cutOff(cause);
                }));
        return new FrozenServerDetector(endpoint()).watched(body, 1 << 16);
    }

    /** The same for a stored file, which goes on where a connection was cut. */
    InputStream file(Route route) {
        var stuck = new AtomicInteger();
        ResponseBody.Rest rest = (offset, cause) -> {
            if (stuck.updateAndGet(times -> offset > route.offset ? 0 : times + 1) == TRIES) {
                throw cutOff(cause);
            }
            route.offset = offset;
            HttpURLConnection more = send("GET", route, null, connection -> connection);
            if (offset > 0 && more.getResponseCode() != HttpURLConnection.HTTP_PARTIAL) {
                more.disconnect();
                throw cutOff(cause);
            }
            return more;
        };
        ResponseBody body = send("GET", route, null, connection -> new ResponseBody(connection, rest));
        TransferListener.Transfer transfer =
                listener.begin(TransferListener.Kind.DOWNLOADING, Math.max(0, body.length()));
        var counted = new FilterInputStream(body) {
            /** Each read changes threads, so it waits for all that it asked for. */
            @Override
            public int read(byte[] bytes, int from, int most) throws IOException {
                int count = body.readNBytes(bytes, from, most);
                transfer.advance(count);
                return count == 0 && most > 0 ? -1 : count;
            }

            @Override
            public void close() throws IOException {
                try (transfer) {
                    body.close();
                }
            }
        };
        return new FrozenServerDetector(endpoint())
                .watched(counted, body.length() > FILE_BUFFER_BYTES ? FILE_BUFFER_BYTES : 1 << 16);
    }

    static SortieException cutOff(IOException cause) {
        return new SortieException(SortieException.Code.UNAVAILABLE, "the server's reply was cut off", cause);
    }

    <T> T send(String method, Route route, Disk.@Nullable Content body, Reply<T> reply) {
        int slowed = 0;
        for (int tries = 1; ; tries++) {
            Endpoint target = endpoint();
            try {
                return new FrozenServerDetector(target).await(() -> reply.read(request(target, method, route, body)));
            } catch (SortieException e) {
                if (e.code() != SortieException.Code.TOO_MANY_REQUESTS || ++slowed > MOST_SLOWED) {
                    throw e;
                }
                tries--;
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(250));
            } catch (IOException e) {
                if (e instanceof SSLHandshakeException && e.getCause() instanceof CertificateException) {
                    throw new SortieException(
                            SortieException.Code.UNAVAILABLE,
                            "the certificate of " + target + " is not trusted (" + e.getMessage()
                                    + "); if it is your own, give it to 'sortie login --ca FILE'",
                            e);
                }
                endpoint = null;
                if (tries == route.tries) {
                    throw new SortieException(
                            SortieException.Code.UNAVAILABLE,
                            "the server at " + target + " can't be reached: "
                                    + Proxies.OF_THIS_PROCESS.describe(e, target.url()),
                            e);
                }
                pause(tries);
            }
        }
    }

    static void pause(int failures) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(BACKOFF.millisAfter(failures)));
    }

    Endpoint endpoint() {
        try {
            Endpoint known = endpoint;
            endpoint = known != null ? known : source.find();
            return requireNonNull(known != null ? known : endpoint);
        } catch (IOException e) {
            throw new SortieException(
                    SortieException.Code.UNAVAILABLE, "no server: " + Disk.describe(e, "SORTIE_HOME"), e);
        }
    }

    static HttpURLConnection connection(Endpoint target, String method, String path, int readMillis)
            throws IOException {
        HttpURLConnection connection = Proxies.OF_THIS_PROCESS.open(URI.create(target.url() + path));
        if (connection instanceof HttpsURLConnection secure && target.trust() != null) {
            secure.setSSLSocketFactory(target.trust());
        }
        connection.setRequestMethod(method);
        connection.setConnectTimeout(CONNECT_MILLIS);
        connection.setReadTimeout(readMillis);
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Authorization", "Bearer " + target.token());
        return connection;
    }

    private static HttpURLConnection request(Endpoint target, String method, Route route, Disk.@Nullable Content body)
            throws IOException {
        HttpURLConnection connection = connection(target, method, route.text.toString(), route.readMillis);
        if (!method.equals("GET")) {
            connection.setRequestProperty("Idempotency-Key", Long.toHexString(route.key));
        }
        if (route.offset > 0) {
            connection.setRequestProperty("Range", "bytes=" + route.offset + "-");
        }
        if (body != null) {
            connection.setDoOutput(true);
            connection.setChunkedStreamingMode(1 << 16);
            connection.setRequestProperty("Content-Type", "application/octet-stream");
            try (OutputStream out = connection.getOutputStream()) {
                body.writeTo(out);
            }
        }
        int status = connection.getResponseCode();
        if (status == HttpURLConnection.HTTP_OK || status == HttpURLConnection.HTTP_PARTIAL) {
            return connection;
        }
        try (InputStream in = connection.getErrorStream()) {
            String text = in == null ? "" : new String(in.readNBytes(1 << 20), UTF_8);
            if (!text.startsWith("{\"code\"")) {
                if (status == HttpURLConnection.HTTP_ENTITY_TOO_LARGE) {
                    throw SortieException.badInput("a proxy at " + target + " refuses a request of this size; have its"
                            + " admin lift the limit, which in nginx is client_max_body_size");
                }
                throw status == HttpURLConnection.HTTP_UNAUTHORIZED
                        ? new IOException("the token was refused")
                        : new IOException("it answered with status " + status);
            }
            ApiError error = Json.read(text, ApiError.class);
            if (error.detail() == SortieException.Detail.STOPPING) {
                throw new IOException(error.message());
            }
            throw error.toException();
        }
    }
}
