package dev.sortie.server.notebooks;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one port of a service to its user. It has a port of its own, and so an origin that nothing else shares. */
final class NotebookProxy implements AutoCloseable {
    /** A reply that has been silent for this long is cut off, since its reader may have gone unnoticed. */
    static final Duration LONGEST_SILENCE = Duration.ofHours(1);

    private static final Logger LOG = LoggerFactory.getLogger(NotebookProxy.class);
    private static final int MOST_CONNECTIONS = 256;
    /** Each connection may wait to read from its tunnel, wait to write to it, and be handled, all at once. */
    private static final int MOST_THREADS = 4 * MOST_CONNECTIONS;

    private static final int HEADER_BYTES = 64 * 1024;
    /** Shorter than web servers keep an unused connection, so that no request is sent on one that is closing. */
    private static final Duration TUNNEL_KEPT = Duration.ofMillis(1500);

    /** The service behind a proxy. */
    interface Target extends TunnelHttpClient.Connector {
        /** Whether a key is valid now. */
        boolean admits(String key);

        /** What the service itself wants in the header {@code Authorization}, if anything. */
        Optional<String> authorization();

        void used();
    }

    private final Server server;
    private final TunnelHttpClient client;
    private final AccessCheck access;
    private final int port;

    /**
     * Starts to serve a port that is bound already, and closes it if that fails.
     *
     * @param https whether users reach it by HTTPS, which may end at a proxy in front of the server
     */
    NotebookProxy(ServerSocketChannel listener, @Nullable SSLContext tls, boolean https, Target target)
            throws IOException {
        port = listener.socket().getLocalPort();
        var threads = new QueuedThreadPool(MOST_THREADS, 2);
        threads.setName("notebook-" + port);
        threads.setDaemon(true);
        threads.setReservedThreads(0);
        threads.setStopTimeout(0);
        server = new Server(threads);
        client = new TunnelHttpClient(target);
        client.setExecutor(threads);
        client.setIdleTimeout(TUNNEL_KEPT.toMillis());
        client.setMaxConnectionsPerDestination(MOST_CONNECTIONS);
        client.setMaxRequestHeadersSize(HEADER_BYTES);
        client.setMaxResponseHeadersSize(HEADER_BYTES);
        access = new AccessCheck(target, new RequestForwarder(client, target::used), port, https);
        ServerConnector connector = connector(server, tls);
        server.addConnector(connector);
        server.addBean(new NetworkConnectionLimit(MOST_CONNECTIONS, connector));
        server.setHandler(access);
        try {
            connector.open(listener);
            server.start();
        } catch (Exception e) {
            close();
            listener.close();
            throw new IOException("its proxy did not start (" + e + ")", e);
        }
    }

    private static ServerConnector connector(Server server, @Nullable SSLContext tls) {
        var http = new HttpConfiguration();
        http.setSendServerVersion(false);
        http.setSendDateHeader(false);
        http.setRequestHeaderSize(HEADER_BYTES);
        http.setMaxResponseHeaderSize(HEADER_BYTES);
        http.setIdleTimeout(LONGEST_SILENCE.toMillis());
        // No decision here depends on the path, so the service alone says what an unusual one means.
        http.setUriCompliance(UriCompliance.UNSAFE);
        if (tls == null) {
            return new ServerConnector(server, 0, 1, new HttpConnectionFactory(http));
        }
        // A proxy in front may pass on a host's name that the certificate does not list.
        http.addCustomizer(new SecureRequestCustomizer(false));
        var certificate = new SslContextFactory.Server();
        certificate.setSslContext(tls);
        return new ServerConnector(
                server,
                0,
                1,
                new SslConnectionFactory(certificate, HttpVersion.HTTP_1_1.asString()),
                new HttpConnectionFactory(http));
    }

    int port() {
        return port;
    }

    /** For the server's own requests to the service. */
    TunnelHttpClient client() {
        return client;
    }

    void closeRevoked() {
        access.closeRevoked();
    }

    @Override
    public void close() {
        try {
            server.stop();
        } catch (Exception e) {
            LOG.warn("The proxy on port {} did not stop cleanly", port, e);
        }
    }
}
