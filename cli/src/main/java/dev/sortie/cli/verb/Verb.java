package dev.sortie.cli.verb;

import dev.sortie.cli.show.Follower;
import dev.sortie.cli.show.OperationFollower;
import dev.sortie.cli.show.ShortForms;
import dev.sortie.cli.show.Summary;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.show.TransferProgress;
import dev.sortie.client.Pull;
import dev.sortie.client.ReconnectPolicy;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.SortieClient;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.Umask;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Operation;
import dev.sortie.model.api.RunView;
import dev.sortie.model.state.RunState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What all verbs share. */
@Command(sortOptions = false, sortSynopsis = false, abbreviateSynopsis = true)
@SuppressWarnings("NullAway.Init")
public // The parser makes verbs, so they learn where they are only in "call".
abstract class Verb {
    public static final int DONE = 0;
    public static final int TASKS_FAILED = 1;
    public static final int BAD_INPUT = 2;
    public static final int NO_SERVER = 3;
    public static final String RUN_HELP = "A run's id or its start, an experiment's name, or 'last' (the default).";
    public static final String TEAM_HELP = "Whose it is, if you are in several teams.";
    public static final String DETACH_HELP = "Print the id and return.";
    public static final String TASK_HELP = "A task such as train.4, or a step.";

    public Invocation invocation;
    public Home home;
    public SortieClient client;

    @Option(names = "--json", order = 98, description = "Print JSON.")
    public boolean json;

    @Option(
            names = {"-h", "--help"},
            order = 99,
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public final int call(Invocation from, Terminal terminal) throws IOException {
        invocation = from;
        home = from.home();
        client = new SortieClient(from.server(), new TransferProgress(terminal));
        return execute(terminal);
    }

    public int print(Object document, TextTable table, Terminal terminal) {
        if (json) {
            terminal.json(document);
        } else {
            table.print(terminal);
        }
        return DONE;
    }

    /** Returns the exit code. */
    public abstract int execute(Terminal terminal) throws IOException;

    /** Follows a run to its end, says how it went, and returns the exit code for that. */
    public int follow(RunView started, Terminal terminal) {
        if (!json && Follower.streamsLog(started)) {
            invocation.host().needOwnProcess();
        }
        ReconnectPolicy reconnect = reconnectPolicy(started.id(), terminal);
        RunView ended = new Follower(client, terminal, invocation.host()::waiting).follow(started, !json, reconnect);
        Pull.Completed completed = reconnect.outlast(() -> Pull.complete(client, ended));
        RunView run = completed.run();
        Summary.conflicts(completed.conflicts(), terminal);
        if (json) {
            terminal.json(run);
        } else {
            new Summary(client, terminal).ofEnded(run, !Follower.streamsLog(run));
        }
        return run.state() == RunState.SUCCEEDED && completed.delivered() ? DONE : TASKS_FAILED;
    }

    /** Follows an operation, and once it has succeeded has its result printed. */
    public int follow(Operation started, boolean detach, Terminal terminal, Supplier<String> result) {
        Operation last = detach
                ? started
                : OperationFollower.follow(
                        started, client.catalogue(), terminal, reconnectPolicy(started.id(), terminal));
        boolean done = last.state() == RunState.SUCCEEDED;
        say(last, () -> detach ? last.id().text() : done ? result.get() : OperationFollower.describe(last), terminal);
        return detach || done ? DONE : TASKS_FAILED;
    }

    public ReconnectPolicy reconnectPolicy(RunId id, Terminal terminal) {
        return new ReconnectPolicy(id, SavedLogin.exists(home), cause -> terminal.note("Waiting: " + cause));
    }

    /** The download or pull that a name means, if any. */
    public Optional<Operation> operation(String name, @Nullable String task) {
        Optional<Operation> found = Operation.couldName(name)
                ? client.catalogue().operations().stream()
                        .filter(it -> it.id().text().equals(name))
                        .findFirst()
                : Optional.empty();
        if (found.isPresent() && task != null) {
            throw SortieException.badInput(name + " has no tasks; leave out '" + task + "'");
        }
        return found;
    }

    public int say(Object document, Supplier<String> text, Terminal terminal) {
        if (json) {
            terminal.json(document);
        } else {
            terminal.print(text.get());
        }
        return DONE;
    }

    /** Says what to do next in place of an empty table. */
    public int print(Object document, TextTable table, String ifEmpty, Terminal terminal) {
        if (json || !table.isEmpty()) {
            return print(document, table, terminal);
        }
        terminal.note(ifEmpty);
        return DONE;
    }

    /** Writes stored files into a folder that is new or empty. */
    public void write(Hash tree, Path folder) {
        try {
            if (Files.isRegularFile(folder) || !Disk.list(folder).isEmpty()) {
                throw SortieException.conflict(folder + " exists already; name a new folder");
            }
            Path partial = Files.createDirectories(Disk.temporaryBeside(folder.toAbsolutePath()));
            try {
                Tree files = Umask.ofThisProcess().applyTo(client.catalogue().tree(tree));
                client.downloads(files.entries().stream()).copy(files, partial);
                Files.move(partial, folder, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Disk.delete(partial);
            }
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, folder));
        }
    }

    /** What a server gets of this shell's variables: all of them, or on a team server only the given secrets. */
    public Map<String, String> environment(Collection<String> secrets) throws IOException {
        var environment = new HashMap<>(invocation.environment());
        if (SavedLogin.find(home).isPresent()) {
            environment.keySet().retainAll(secrets);
        }
        return environment;
    }

    /** Says what there is to know of a new run, and then follows it unless told to detach. */
    public int submitted(RunView run, boolean detached, Terminal terminal) throws IOException {
        run.warnings().forEach(it -> terminal.note("Warning: " + it));
        ShortForms.unchanged(client.unchanged(run.id())).ifPresent(terminal::note);
        return detached ? detach(run, terminal) : follow(run, terminal);
    }

    public int detach(RunView run, Terminal terminal) {
        return say(run, run.id()::text, terminal);
    }
}
