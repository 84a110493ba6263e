package dev.sortie.cli;

import dev.sortie.cli.show.Follower;
import dev.sortie.cli.show.Summary;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.client.Endpoint;
import dev.sortie.client.Pull;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.SortieClient;
import dev.sortie.client.local.LocalServer;
import dev.sortie.files.Home;
import dev.sortie.model.api.RunView;
import dev.sortie.model.state.RunState;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What all verbs share. */
@Command(sortOptions = false, sortSynopsis = false, abbreviateSynopsis = true)
abstract class Verb {
    static final int DONE = 0;
    static final int TASKS_FAILED = 1;
    static final int BAD_INPUT = 2;
    static final int NO_SERVER = 3;
    static final String RUN_HELP = "A run's id or its start, an experiment's name, or 'last' (the default).";
    static final String TASK_HELP = "A task such as train.4, or a step.";

    final Home home = Home.fromEnvironment();
    final SortieClient client = new SortieClient(server());

    @Option(names = "--json", order = 98, description = "Print JSON.")
    boolean json;

    @Option(
            names = {"-h", "--help"},
            order = 99,
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** The team server that the user has logged in to, or else their own. */
    private Endpoint.Source server() {
        Endpoint.Source own = new LocalServer(home).onDemand();
        return () -> {
            Optional<SavedLogin> login = SavedLogin.find(home);
            return login.isPresent() ? login.get().endpoint() : own.find();
        };
    }

    int print(Object document, TextTable table, Terminal terminal) {
        if (json) {
            terminal.json(document);
        } else {
            table.print(terminal);
        }
        return DONE;
    }

    /** Returns the exit code. */
    abstract int execute(Terminal terminal) throws IOException;

    /** Follows a run to its end, says how it went, and returns the exit code for that. */
    int follow(RunView started, Terminal terminal) {
        RunView run = new Follower(client, terminal).follow(started, !json);
        boolean pulled = run.undelivered() == 0;
        if (run.remote()) {
            var pull = new Pull(client, run);
            if (pull.own()) {
                Summary.conflicts(pull.toFolder(null).conflicts(), terminal);
                run = client.run(run.id().text());
            }
            pulled = !pull.own() || run.undelivered() == 0;
        }
        if (json) {
            terminal.json(run);
        } else {
            new Summary(client, terminal).ofEnded(run, !Follower.streamsLog(run));
        }
        return run.state() == RunState.SUCCEEDED && pulled ? DONE : TASKS_FAILED;
    }

    int detach(RunView run, Terminal terminal) {
        if (json) {
            terminal.json(run);
        } else {
            terminal.print(run.id().text());
        }
        return DONE;
    }
}
