package dev.sortie.server;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Json;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.sql.SQLException;
import org.slf4j.LoggerFactory;

/**
 * The server's entry point. The command line finds it by name, so that it depends on none of the server's code. It takes
 * no argument, {@code background}, or {@code backup} or {@code restore} with a folder, for which it prints JSON.
 */
public final class ServerMain implements java.util.spi.ToolProvider {

    /** Started in the background by a client. */
    public static void main(String[] arguments) {
        System.exit(new ServerMain().run(System.out, System.err, "background"));
    }

    @Override
    public String name() {
        return "sortie-server";
    }

    @Override
    public int run(PrintWriter out, PrintWriter err, String... arguments) {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
        System.setProperty("org.slf4j.simpleLogger.log.dev.sortie", "info");
        System.setProperty("org.slf4j.simpleLogger.log.io.javalin", "off");
        System.setProperty("org.slf4j.simpleLogger.showDateTime", "true");
        System.setProperty("org.slf4j.simpleLogger.dateTimeFormat", "yyyy-MM-dd HH:mm:ss");
        System.setProperty("org.slf4j.simpleLogger.showThreadName", "false");
        System.setProperty("org.slf4j.simpleLogger.showLogName", "false");
        // What is in memory can't be trusted after an unforeseen failure. The next command starts afresh from the
        // store.
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            try {
                LoggerFactory.getLogger(ServerMain.class).error("The thread '{}' failed", thread.getName(), failure);
            } finally {
                Runtime.getRuntime().halt(70);
            }
        });
        Home home = Home.fromEnvironment();
        String action = arguments.length == 0 ? "foreground" : arguments[0];
        boolean serving = !action.equals("backup") && !action.equals("restore");
        try {
            if (serving) {
                serve(home, action.equals("background"));
            } else {
                Path folder = Path.of(arguments[1]).toAbsolutePath().normalize();
                out.println(Json.write(
                        action.equals("backup") ? Backups.take(home, folder) : Backups.restore(home, folder)));
            }
            return 0;
        } catch (SortieException e) {
            err.println("sortie: " + e.getMessage());
            return e.code() == SortieException.Code.BAD_INPUT ? 2 : 3;
        } catch (Outage e) {
            err.println("sortie: " + e.getMessage());
            return 3;
        } catch (IOException | SQLException | InterruptedException | RuntimeException e) {
            if (serving) {
                LoggerFactory.getLogger(ServerMain.class).error("The server failed", e);
                err.println("sortie: the server can't run: " + Disk.describe(e, home.root()));
            } else {
                err.println("sortie: the " + action + " failed: "
                        + Disk.describe(e, action.equals("backup") ? arguments[1] : "the store"));
            }
            return 3;
        } finally {
            out.flush();
            err.flush();
        }
    }

    private static void serve(Home home, boolean background) throws IOException, InterruptedException, SQLException {
        var server = new Server(home, background);
        Runtime.getRuntime().addShutdownHook(new Thread(server::stop, "stop"));
        if (!server.run() && !background) {
            throw SortieException.badInput(
                    "a server already runs for " + home.root() + "; stop it with 'sortie server stop'");
        }
    }
}
