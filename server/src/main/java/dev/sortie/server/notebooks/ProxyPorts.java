package dev.sortie.server.notebooks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.server.access.Tls;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;

/** Opens the server's ports for notebooks, and says how users reach them. */
final class ProxyPorts {
    private final Supplier<ServerConfig> config;
    private final String machine;

    ProxyPorts(Supplier<ServerConfig> config, String machine) {
        this.config = config;
        this.machine = machine;
    }

    /** Refuses where keys would cross a network in the clear. */
    void check() {
        ServerConfig server = config.get();
        boolean proxied = !Address.isLoopback(server.listening().host())
                || requireNonNullElse(server.url(), "").startsWith("https:");
        if (proxied
                && server.listening().certificate() == null
                && server.notebooks().url() == null) {
            throw SortieException.conflict(
                    "this server is behind a proxy, which has to pass notebooks' ports on too; an admin sets 'ports' and 'url' under 'server.notebooks'");
        }
    }

    /** On the port that it had before, if that is free. 0 is none. */
    NotebookProxy open(int before, NotebookProxy.Target target) throws IOException {
        ServerConfig.Listening listening = config.get().listening();
        ServerConfig.Notebooks range = config.get().notebooks();
        SSLContext tls = listening.certificate() == null
                ? null
                : Tls.of(listening.certificate(), requireNonNull(listening.key()));
        // A browser keeps a port's storage and service workers, so ports are used again as seldom as can be.
        var ports = new ArrayList<>(IntStream.rangeClosed(range.firstPort(), range.lastPort())
                .boxed()
                .toList());
        Collections.shuffle(ports);
        if (before > 0 && (range.firstPort() == 0 || ports.contains(before))) {
            ports.add(0, before);
        }
        for (int port : ports) {
            var listener = ServerSocketChannel.open();
            try {
                listener.socket().setReuseAddress(true);
                listener.bind(new InetSocketAddress(listening.host(), port), 128);
                return new NotebookProxy(listener, tls, url(port).startsWith("https:"), target);
            } catch (BindException taken) {
                listener.close();
            }
        }
        throw new IOException("none of the server's ports under 'server.notebooks' is free");
    }

    String url(int port) {
        ServerConfig server = config.get();
        if (server.notebooks().url() != null) {
            return server.notebooks().url().replace("{port}", Integer.toString(port));
        }
        String host = server.listening().host();
        String named = server.url() != null
                ? Address.parse(server.url()).host()
                : Address.isLoopback(host) ? "localhost" : host.matches("[0.:]+") ? machine : host;
        return (server.listening().certificate() == null ? "http://" : "https://") + named + ":" + port;
    }
}
