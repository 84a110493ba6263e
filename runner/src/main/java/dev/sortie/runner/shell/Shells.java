package dev.sortie.runner.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Disk;
import dev.sortie.model.Shell;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The sessions on one node. Idle ones are reused, since even a multiplexed one costs a login shell to start. */
public final class Shells implements Closeable {
    private final Supplier<ShellTransport> transport;
    private final Queue<Session> idle = new ConcurrentLinkedQueue<>();

    public Shells(ShellTransport transport) {
        this((Supplier<ShellTransport>) () -> transport);
    }

    private Shells(Supplier<ShellTransport> transport) {
        this.transport = transport;
    }

    /** For a node whose login may change with the config. */
    public static Shells over(Supplier<ShellTransport> current) {
        return new Shells(current);
    }

    /** What a script printed. It runs in a subshell, so it may exit or change folder. */
    public byte[] bytes(String script) throws IOException {
        Session session = borrow();
        try {
            return session.run("(" + script + "\n)");
        } finally {
            session.release();
            if (session.alive()) {
                idle.add(session);
            }
        }
    }

    public String run(String script) throws IOException {
        return new String(bytes(script), UTF_8);
    }

    public void stream(String script, Disk.Content input, Session.Output output) throws IOException {
        borrow().stream(script, input, output);
    }

    /** A session that the caller keeps for as long as it uses the node, and closes. */
    public Session take() throws IOException {
        Session session = borrow();
        session.keep();
        return session;
    }

    /** A session for one piece of work, after which the caller closes it. */
    public Session borrow() throws IOException {
        for (Session session = idle.poll(); session != null; session = idle.poll()) {
            if (session.borrow()) {
                return session;
            }
        }
        return transport.get().session();
    }

    /** A word for a path that may start with {@code ~/} or be relative to the node's home folder. */
    public static String path(String path) {
        return path.startsWith("/")
                ? Shell.quote(path)
                : "\"$HOME\"/"
                        + Shell.quote(path.equals("~") || path.equals("~/") ? "." : path.replaceFirst("^~/", ""));
    }

    public static String words(Collection<String> words) {
        return words.stream().map(Shell::quote).collect(Collectors.joining(" "));
    }

    /** Ends the idle sessions. More are started if needed. */
    @Override
    public void close() {
        for (Session session = idle.poll(); session != null; session = idle.poll()) {
            session.close();
        }
    }
}
