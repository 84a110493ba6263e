package dev.sortie.cli.shortcut;

import dev.sortie.cli.Main;
import dev.sortie.cli.shortcut.LauncherConnection.Handover;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Invocation;
import dev.sortie.cli.verb.Verb;
import dev.sortie.client.Endpoint;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.local.LocalServer;
import dev.sortie.files.Build;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.files.Umask;
import dev.sortie.files.Walker;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One command that runs inside the server, where it is a client like any other. It is handed over as soon as a process of
 * its own could behave differently, and so is every mistake that shows before submission.
 */
final class HostedCommand implements Invocation.Host {
    /** Beyond these, starting Java takes no time to speak of, and an interrupt should stop the hashing. */
    private static final long MOST_BYTES = 200L << 20;

    private static final int MOST_FILES = 50_000;

    private final LauncherConnection line;
    private final Home home;
    private final Umask umask;
    private boolean connected;

    private HostedCommand(LauncherConnection line, Home home, Umask umask) {
        this.line = line;
        this.home = home;
        this.umask = umask;
    }

    static void serve(Socket caller, LauncherConnection.Passwords passwords, Home home) {
        try (caller) {
            var line = new LauncherConnection(caller);
            LauncherConnection.Request request = line.read(passwords);
            new HostedCommand(line, home, request.umask()).run(request);
        } catch (IOException | RuntimeException | StackOverflowError ignored) {
            // The launcher goes on in a process of its own, which reports the failure if it meets it too.
        }
    }

    private void run(LauncherConnection.Request request) throws IOException {
        home.checkOwner();
        if (!Files.isSameFile(request.jar(), Build.jarOf(Main.class))
                || request.jar().toFile().lastModified() != Build.time().toEpochMilli()
                || !Stream.of("HOME", "SORTIE_JAVA_OPTS")
                        .allMatch(it -> Objects.equals(request.environment().get(it), System.getenv(it)))
                || SavedLogin.find(home).isPresent()) {
            return;
        }
        var terminal = new Terminal(
                line.output('o'),
                line.output('e'),
                Terminal.Setting.of(request.size(), request.environment(), request.folder()),
                line::sayOnInterrupt);
        int code = Main.run(
                request.arguments(),
                new Invocation(request.folder(), request.environment(), home, this::endpoint, this),
                terminal);
        terminal.flush();
        if (code == Verb.DONE || line.live()) {
            line.exit(code);
        }
    }

    /** A client asks again only after a broken connection, which here means that the server is stopping. */
    private Endpoint endpoint() throws IOException {
        if (connected) {
            throw new Handover();
        }
        connected = true;
        return LocalServer.endpoint(home.address().orElseThrow(Handover::new));
    }

    @Override
    public void needOwnProcess() {
        throw new Handover();
    }

    /** The server must not open its own files either: closing one would drop its lock. */
    @Override
    public void reading(List<Walker.Found> files) {
        var own = new HashSet<Long>();
        try {
            for (Path file : Disk.list(home.root())) {
                Stat.of(file).ifPresent(it -> own.add(it.inode()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (files.size() > MOST_FILES
                || files.stream().mapToLong(it -> it.stat().size()).sum() > MOST_BYTES
                || files.stream()
                        .anyMatch(it -> own.contains(it.stat().inode())
                                || it.file().startsWith("/dev")
                                || it.file().startsWith("/proc"))) {
            throw new Handover();
        }
    }

    @Override
    public void submitting(RunId run) {
        line.submitting(run);
    }

    @Override
    public void waiting() {
        line.requireListener();
    }

    @Override
    public Optional<RunId> handedOver() {
        return Optional.empty();
    }

    @Override
    public Umask umask() {
        return umask;
    }
}
