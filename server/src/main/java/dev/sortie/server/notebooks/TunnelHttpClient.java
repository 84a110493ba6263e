package dev.sortie.server.notebooks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.pool.Tunnel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.Request;
import org.eclipse.jetty.io.ClientConnector;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.Transport;
import org.eclipse.jetty.util.Promise;
import org.jspecify.annotations.Nullable;

/** An HTTP client whose every request goes to one port of a service, through a tunnel to its node. */
final class TunnelHttpClient extends HttpClient {
    /** Browsers send some characters as they are that {@link URI} takes only in encoded form. */
    private static final Pattern UNENCODED = Pattern.compile("[^\\w.~!$&'()*+,;=:@/?%-]|%(?!\\p{XDigit}{2})");

    /** Opens a connection to the port. */
    interface Connector {
        /** Throws with a reason for the user while the service can't be reached. */
        Tunnel open() throws IOException;
    }

    /** No tunnel could be opened. The message is for the user. */
    static final class Unreachable extends IOException {
        private static final long serialVersionUID = 1;

        Unreachable(Exception cause) {
            super(cause.getMessage(), cause);
        }
    }

    private final Connector connector;
    private final Transport tunnels = new Tunnels();

    TunnelHttpClient(Connector connector) {
        this.connector = connector;
    }

    /** The address of a path and query on the service. Its host is never looked up. */
    static URI uri(String scheme, String pathAndQuery) {
        return URI.create(scheme + "://localhost"
                + UNENCODED
                        .matcher(pathAndQuery)
                        .replaceAll(it -> URLEncoder.encode(it.group(), UTF_8).replace("+", "%20")));
    }

    @Override
    public Request newRequest(URI uri) {
        return super.newRequest(uri)
                .transport(tunnels)
                .idleTimeout(NotebookProxy.LONGEST_SILENCE.toSeconds(), TimeUnit.SECONDS);
    }

    private final class Tunnels implements Transport {
        @Override
        public SocketAddress getSocketAddress() {
            return InetSocketAddress.createUnresolved("tunnel", 0);
        }

        @Override
        public void connect(SocketAddress unused, Map<String, Object> context) {
            @SuppressWarnings("unchecked") // Jetty documents this type for the key.
            var promise =
                    (Promise<Connection>) requireNonNull(context.get(ClientConnector.CONNECTION_PROMISE_CONTEXT_KEY));
            getExecutor().execute(() -> {
                Tunnel tunnel = null;
                try {
                    tunnel = connector.open();
                    var endPoint = new TunnelEndPoint(tunnel, getExecutor(), getScheduler());
                    endPoint.setIdleTimeout(getIdleTimeout());
                    Connection connection = newConnection(endPoint, context);
                    endPoint.setConnection(connection);
                    endPoint.onOpen();
                    connection.onOpen();
                    promise.succeeded(connection);
                } catch (IOException | RuntimeException e) {
                    IOUtils.closeQuietly(tunnel);
                    promise.failed(new Unreachable(e));
                }
            });
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return this == other;
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(this);
        }
    }
}
