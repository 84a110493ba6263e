package dev.sortie.backend.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Disk;
import dev.sortie.model.Shell;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;

/** The sessions on one node. Idle ones are reused, since even a multiplexed one costs a login shell to start. */
public final class Shells implements Closeable {
    private final Transport transport;
    private final Queue<Session> idle = new ConcurrentLinkedQueue<>();

    public Shells(Transport transport) {
        this.transport = transport;
    }

    /** What a script printed. It runs in a subshell, so it may exit or change folder. */
    public byte[] bytes(String script) throws IOException {
        Session session = take();
        try {
            byte[] printed = session.run("(" + script + "\n)");
            idle.add(session);
            return printed;
        } catch (Session.Failed e) {
            idle.add(session);
            throw e;
        }
    }

    public String run(String script) throws IOException {
        return new String(bytes(script), UTF_8);
    }

    public void stream(String script, Disk.Content input, Session.Output output) throws IOException {
        take().stream(script, input, output);
    }

    /** A session for the caller alone, to close. */
    public Session take() throws IOException {
        for (Session session = idle.poll(); session != null; session = idle.poll()) {
            if (session.alive()) {
                return session;
            }
        }
        return new Session(transport);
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
