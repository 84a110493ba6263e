package dev.sortie.runner.shell;

import dev.sortie.pool.Tunnel;
import java.io.IOException;

/** Starts bash on one node. */
public interface ShellTransport {
    ShellTransport LOCAL = () -> new ProcessBuilder("bash", "--noprofile", "--norc").start();

    /** A bash that reads its commands from standard input. A greeting may come before what it prints. */
    Process bash() throws IOException;

    /** A new session. A transport that has only so many may wait for one. */
    default Session session() throws IOException {
        return new Session(this);
    }

    /** Connects to a port as seen from the node. A refusal may show only as an early end. */
    default Tunnel connect(String host, int port) throws IOException {
        return Tunnel.direct(host, port);
    }
}
