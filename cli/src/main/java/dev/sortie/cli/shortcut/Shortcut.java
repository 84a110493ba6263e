package dev.sortie.cli.shortcut;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Threads;
import dev.sortie.model.config.Secret;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;

/**
 * Lets the launcher have a command done inside its user's background server, which saves starting Java. The server finds
 * this by name, and gives it the home. A command that is not taken, for whatever reason, gets a process of its own.
 */
public final class Shortcut implements ToolProvider {
    private static final int MOST_AT_ONCE = 32;

    /** A server that was given less keeps its heap to itself. */
    private static final long LEAST_HEAP_BYTES = 600L << 20;

    @Override
    public String name() {
        return "sortie-shortcut";
    }

    @Override
    public int run(PrintWriter out, PrintWriter err, String... arguments) {
        try {
            if (Runtime.getRuntime().maxMemory() >= LEAST_HEAP_BYTES) {
                listen(new Home(Path.of(arguments[0])));
            }
            return 0;
        } catch (IOException e) {
            err.println("Commands get no shortcut: " + Disk.describe(e, arguments[0]));
            return 1;
        }
    }

    private static void listen(Home home) throws IOException {
        var door = new ServerSocket(0, MOST_AT_ONCE, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        var passwords = new LauncherConnection.Passwords(
                Secret.random().reveal(), Secret.random().reveal());
        Disk.publish(
                home.scratch().resolve("shortcut"),
                0600,
                Home.thisHost() + " " + ProcessHandle.current().pid() + " " + door.getLocalPort() + " "
                        + passwords.launchers() + " " + passwords.servers() + "\n");
        Executor threads = new ThreadPoolExecutor(
                0, MOST_AT_ONCE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), Threads.named("command"));
        Threads.named("shortcut")
                .newThread(() -> {
                    try (door) {
                        while (true) {
                            Socket caller = door.accept();
                            try {
                                threads.execute(() -> HostedCommand.serve(caller, passwords, home));
                            } catch (RejectedExecutionException busy) {
                                caller.close();
                            }
                        }
                    } catch (IOException ignored) {
                        // If the shortcut fails, commands start a Java of their own.
                    }
                })
                .start();
    }
}
