package dev.sortie.client.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.client.Endpoint;
import dev.sortie.client.FrozenServerDetector;
import dev.sortie.client.ServerProcess;
import dev.sortie.client.SortieClient;
import dev.sortie.files.Build;
import dev.sortie.files.Home;
import dev.sortie.model.SortieException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/** The server of a home. Whether one runs is told by its lock, so a stale address is never trusted. */
public final class LocalServer {
    private static final String MAIN = "dev.sortie.server.ServerMain";
    private static final Duration TIMEOUT = Duration.ofMinutes(2);
    /** A server looks at the owner of its home every second. Its lock may not show on another host. */
    private static final Duration NOTICE = Duration.ofSeconds(3);

    private static final Duration LOOK = Duration.ofMillis(1500);
    private static final int MAX_STARTS = 5;
    private static final long MAX_LOG_BYTES = 10 << 20;
    /** Detaches from the terminal, so that neither Ctrl-C nor closing it reaches the server, and reports its exit. */
    private static final String DETACH =
            "if command -v setsid >/dev/null; then exec setsid \"$@\"; fi; trap '' HUP; set -m; \"$@\" & wait $!";

    private final Home home;

    public LocalServer(Home home) {
        this.home = home;
    }

    /**
     * Starts a server if none runs, and again after a crash. One that someone stops while it is in use stays stopped,
     * unless a new one takes its place at once.
     */
    public Endpoint.Source onDemand(boolean inUse) {
        var used = new AtomicBoolean(inUse);
        return () -> {
            boolean stopped = used.getAndSet(true) && !Files.exists(home.addressFile());
            Optional<Home.Address> address = stopped ? successor() : Optional.of(start());
            return endpoint(address.orElseThrow(() -> SortieException.unavailable(
                    "the server was stopped; tasks go on, and the next command starts it again")));
        };
    }

    public static Endpoint endpoint(Home.Address address) {
        return new Endpoint(
                URI.create(address.server().url()),
                address.token(),
                null,
                new ServerProcess(address.server().pid()));
    }

    /** The running server, if there is one. Waits for one that is starting or stopping. */
    public Optional<Home.Address> find() throws IOException {
        if (!Files.exists(home.root())) {
            return Optional.empty();
        }
        home.checkOwner();
        var watch = new SuspensionWatch();
        for (long deadline = deadline(); locked(); pause(deadline)) {
            Optional<Home.Address> address = home.address();
            if (address.isPresent()) {
                return address;
            }
            watch.requireNotFrozen();
        }
        return Optional.empty();
    }

    /** The running server, started if need be. A background server of an older build is replaced; its tasks go on. */
    public Home.Address start() throws IOException {
        home.claim();
        Optional<Home.Address> address = find();
        if (address.isPresent()
                && address.get().server().background()
                && address.get().server().builtAt().isBefore(Build.time())) {
            stop(address.get());
            address = find();
        }
        for (int starts = 0; address.isEmpty(); starts++) {
            if (starts == MAX_STARTS) {
                throw SortieException.unavailable("the server keeps stopping; see " + home.serverLog());
            }
            address = launch();
        }
        return address.get();
    }

    /** Makes this host the owner of the home, and gives a server on the old owner time to notice and stop. */
    public void takeOver() throws IOException {
        String host = Home.thisHost();
        if (!home.owner().orElse(host).equals(host)) {
            home.takeOver();
            long noticed = System.nanoTime() + NOTICE.toNanos();
            for (long deadline = deadline();
                    locked() || (Files.exists(home.addressFile()) && System.nanoTime() - noticed < 0); ) {
                pause(deadline);
            }
        }
    }

    /** Stops the server, and returns whether there was one. */
    public boolean stop() throws IOException {
        Optional<Home.Address> address;
        try {
            address = find();
        } catch (SortieException e) {
            ProcessHandle frozen = suspendedHolder().orElseThrow(() -> e);
            kill(frozen);
            return true;
        }
        if (address.isPresent()) {
            stop(address.get());
        }
        return address.isPresent();
    }

    /** Stops a server and waits until it is gone. A frozen one is killed, which like a crash loses nothing. */
    public void stop(Home.Address address) throws IOException {
        Optional<ProcessHandle> process = ProcessHandle.of(address.server().pid());
        try {
            new SortieClient(() -> endpoint(address)).stopServer();
            var watch = new SuspensionWatch();
            for (long deadline = deadline();
                    process.filter(LocalServer::running).isPresent();
                    pause(deadline)) {
                watch.requireNotFrozen();
            }
        } catch (SortieException e) {
            if (e.getCause() instanceof FrozenServerDetector.Frozen) {
                kill(process.filter(this::isServer)
                        .orElseThrow(() -> SortieException.unavailable("the server of " + home.root()
                                + " is frozen, and process " + address.server().pid()
                                + " here is not that server; stop it where it runs, which may be a container")));
            } else if (home.address().equals(Optional.of(address)) && locked()) {
                throw e;
            } else {
                awaitEnd(process);
            }
        }
    }

    /** Without its address it counts as stopped on purpose, so no command that is waiting starts it again. */
    private void kill(ProcessHandle server) throws IOException {
        Files.deleteIfExists(home.addressFile());
        server.destroyForcibly();
        awaitEnd(Optional.of(server));
    }

    private void awaitEnd(Optional<ProcessHandle> process) {
        for (long deadline = deadline(); process.filter(LocalServer::running).isPresent(); ) {
            pause(deadline);
        }
    }

    /** A number in a file is not enough to kill a process by: it must be Java, and have this home's lock file open. */
    private boolean isServer(ProcessHandle process) {
        return process.info().command().filter(it -> it.endsWith("/java")).isPresent()
                && new ServerProcess(process.pid()).hasOpen(home.lockFile());
    }

    /** A server that was suspended as it started or stopped, when it has no address. */
    private Optional<ProcessHandle> suspendedHolder() {
        return ProcessHandle.allProcesses()
                .filter(it -> new ServerProcess(it.pid()).suspended() && isServer(it))
                .findFirst();
    }

    /** Watches a wait for a server that is starting or stopping, and so can't be asked. */
    private final class SuspensionWatch {
        private long lookedAt = System.nanoTime();
        private Optional<ProcessHandle> suspended = Optional.empty();

        void requireNotFrozen() {
            if (System.nanoTime() - lookedAt > LOOK.toNanos()) {
                Optional<ProcessHandle> before = suspended;
                suspended = suspendedHolder();
                lookedAt = System.nanoTime();
                if (suspended.isPresent() && suspended.equals(before)) {
                    throw FrozenServerDetector.failure(
                            home.root().toString(),
                            new ServerProcess(suspended.get().pid()));
                }
            }
        }
    }

    private Optional<Home.Address> successor() throws IOException {
        Optional<Home.Address> address = find();
        for (int i = 0; i < 100 && address.isEmpty(); i++) {
            pause(deadline());
            address = find();
        }
        return address;
    }

    private Optional<Home.Address> launch() throws IOException {
        File log = home.serverLog().toFile();
        if (log.length() > MAX_LOG_BYTES) {
            Files.move(home.serverLog(), home.root().resolve("server.log.1"), StandardCopyOption.REPLACE_EXISTING);
        }
        long logged = log.length();
        var builder = new ProcessBuilder(command())
                .directory(home.root().toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log));
        builder.environment().keySet().removeIf(name -> name.equals("BASH_ENV") || name.startsWith("BASH_FUNC_"));
        builder.environment().put("SORTIE_HOME", home.root().toString());
        Optional<Home.Address> stale = home.address();
        Process process = builder.start();
        var watch = new SuspensionWatch();
        for (long deadline = deadline(); process.isAlive(); pause(deadline)) {
            watch.requireNotFrozen();
            Optional<Home.Address> address = home.address();
            if (address.isPresent() && !address.equals(stale)) {
                return address;
            }
        }
        if (process.exitValue() == 0 || process.exitValue() > 128) {
            // Another command's server won the lock, or this one was killed.
            return find();
        }
        try (InputStream in = Files.newInputStream(home.serverLog())) {
            in.skipNBytes(Math.min(logged, log.length()));
            String said = new String(in.readNBytes(1 << 20), UTF_8).strip();
            int at = said.lastIndexOf("sortie: ");
            String message = at >= 0
                    ? said.substring(at + "sortie: ".length())
                    : "the server did not start: " + said.lines().findFirst().orElse("exit code " + process.exitValue())
                            + "; see " + log;
            throw new SortieException(
                    process.exitValue() == 2 ? SortieException.Code.BAD_INPUT : SortieException.Code.UNAVAILABLE,
                    message);
        }
    }

    /** The launcher passes the server's JVM options on in a property, a line each. */
    private static List<String> command() {
        var command = new ArrayList<>(List.of(
                "bash",
                "-c",
                DETACH,
                "sortie-server",
                Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        System.getProperty("sortie.server.options", "")
                .lines()
                .filter(it -> !it.isBlank())
                .forEach(command::add);
        String classPath = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(it -> new File(it).getAbsolutePath())
                .collect(Collectors.joining(File.pathSeparator));
        command.addAll(List.of("-cp", classPath, MAIN));
        return command;
    }

    /** A process that has exited but that nobody has reaped, as in a container without an init, has no command. */
    private static boolean running(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    private boolean locked() throws IOException {
        // Java refuses two locks on one file in one process, even shared ones.
        synchronized (LocalServer.class) {
            try (var channel = FileChannel.open(home.lockFile(), StandardOpenOption.READ)) {
                return channel.tryLock(0, Long.MAX_VALUE, true) == null;
            } catch (NoSuchFileException e) {
                return false;
            }
        }
    }

    private static long deadline() {
        return System.nanoTime() + TIMEOUT.toNanos();
    }

    private void pause(long deadline) {
        if (System.nanoTime() - deadline > 0) {
            throw SortieException.unavailable(
                    "the server of " + home.root() + " does not answer; see " + home.serverLog());
        }
        java.util.concurrent.locks.LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(15));
    }
}
