package dev.sortie.pool;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;

/** A TCP connection made from a node. */
public record Tunnel(InputStream in, OutputStream out, Closeable end) implements Closeable {
    private static final int CONNECT_MILLIS = 10_000;

    public static Tunnel direct(String host, int port) throws IOException {
        var socket = new Socket(java.net.Proxy.NO_PROXY);
        try {
            socket.setTcpNoDelay(true);
            socket.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
            return new Tunnel(socket.getInputStream(), socket.getOutputStream(), socket);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        end.close();
    }
}
