package dev.sortie.cli.server;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.client.SortieClient;
import dev.sortie.client.local.LocalServer;
import dev.sortie.files.Home;
import dev.sortie.model.Json;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.api.BackupReport;
import dev.sortie.model.api.ServerStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.spi.ToolProvider;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Start, stop or show the background server, or with no action run one in the foreground in its place. Other verbs start it when they need it. Stopping it leaves tasks running. Back its store up to a new folder, or restore that into an empty store.")
public final class ServerVerb extends Verb {
    private static final List<String> ACTIONS = List.of("start", "stop", "status", "backup", "restore");

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "ACTION",
            description = "start, stop, status, backup or restore.")
    @Nullable
    String action;

    @Parameters(index = "1", arity = "0..1", paramLabel = "DIR", description = "The folder of a backup.")
    @Nullable
    String folder;

    @Option(
            names = "--take-over",
            description =
                    "Make this host the owner of a SORTIE_HOME that another host owns. Stop the server there first.")
    boolean takeOver;

    @Override
    public int execute(Terminal terminal) throws IOException {
        if (action != null && !ACTIONS.contains(action)) {
            throw SortieException.badInput("there is no action '" + action + "'" + Spelling.hint(action, ACTIONS));
        }
        if (takeOver && action != null && !action.equals("start")) {
            throw SortieException.badInput("--take-over goes with 'sortie server start'");
        }
        if (action != null && (action.equals("backup") || action.equals("restore"))) {
            if (folder == null || folder.isEmpty()) {
                throw SortieException.badInput("name the backup's folder: sortie server " + action + " DIR");
            }
            copy(action, folder, terminal);
            return DONE;
        }
        if (folder != null) {
            throw SortieException.badInput("'sortie server " + action + "' takes no folder; 'backup' and 'restore' do");
        }
        if (action == null && json) {
            throw SortieException.badInput(
                    "a server in the foreground prints only its log; use 'sortie server status --json' beside it");
        }
        var server = new LocalServer(home);
        if (takeOver) {
            server.takeOver();
        }
        if (action == null) {
            // Under a service manager, a command that came between two starts would otherwise keep the home for good.
            Optional<Home.Address> other =
                    server.find().filter(it -> it.server().background());
            if (other.isPresent()) {
                server.stop(other.get());
            }
            return program().run(System.out, System.err);
        }
        if (action.equals("stop")) {
            boolean stopped = server.stop();
            report(
                    Map.of("stopped", stopped),
                    stopped ? "The server has stopped. Running tasks go on." : "No server is running.",
                    terminal);
            return DONE;
        }
        Home.Address address = action.equals("start")
                ? server.start()
                : server.find()
                        .orElseThrow(() -> SortieException.unavailable("no server is running for " + home.root()));
        // The server is asked, since a frozen one has an address too.
        ServerStatus status = new SortieClient(() -> LocalServer.endpoint(address)).status();
        report(
                status,
                "The server of " + home.root() + " runs at " + status.url() + " (pid " + status.pid() + ")."
                        + (status.waiting() == null ? "" : "\nIt takes no work: " + status.waiting() + "."),
                terminal);
        return DONE;
    }

    private static ToolProvider program() {
        return ToolProvider.findFirst("sortie-server").orElseThrow();
    }

    private void copy(String direction, String backup, Terminal terminal) {
        var out = new StringWriter();
        var err = new StringWriter();
        int code = program().run(new PrintWriter(out), new PrintWriter(err), direction, backup);
        if (code != DONE) {
            String message = err.toString().strip().replaceFirst("^sortie: ", "");
            throw code == BAD_INPUT ? SortieException.badInput(message) : SortieException.unavailable(message);
        }
        BackupReport done = Json.read(out.toString(), BackupReport.class);
        String what = Quantities.count(done.runs(), "run") + " and " + Quantities.count(done.files(), "file") + " ("
                + Quantities.formatBytes(done.bytes()) + ")";
        var text = new StringBuilder(
                direction.equals("backup")
                        ? "Backed up " + what + " to " + done.folder() + "."
                        : "Restored " + what + " as of " + done.takenAt() + ".");
        done.cancelled()
                .forEach(run -> text.append(
                        "\n" + run + " was unfinished, and is cancelled; 'sortie retry " + run + "' runs the rest."));
        report(done, text.toString(), terminal);
    }

    private void report(Object document, String sentence, Terminal terminal) {
        if (json) {
            terminal.json(document);
        } else {
            terminal.print(sentence);
        }
    }
}
