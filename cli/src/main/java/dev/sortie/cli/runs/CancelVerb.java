package dev.sortie.cli.runs;

import dev.sortie.cli.show.OperationFollower;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Operation;
import dev.sortie.model.api.Reason;
import dev.sortie.model.api.RunView;
import dev.sortie.model.state.RunState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Cancel a run, a step or a task, and wait until its processes are gone.")
public final class CancelVerb extends Verb {
    private static final Duration POLL = Duration.ofMillis(100);

    @Parameters(
            index = "0",
            paramLabel = "RUN",
            description = "A run's id or its start, an experiment's name, 'last', or a download or pull.")
    String run = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "TASK", description = TASK_HELP)
    @Nullable
    String task;

    @Override
    public int execute(Terminal terminal) {
        Optional<Operation> operation =
                operation(run, task).map(it -> client.catalogue().cancel(it.id()));
        if (operation.isPresent()) {
            return say(operation.get(), () -> OperationFollower.describe(operation.get()), terminal);
        }
        RunView before = client.run(run);
        RunView view = client.cancel(before.id(), task);
        while (view.state() == RunState.RUNNING && stopping(view.id(), terminal)) {
            view = client.await(view.id(), POLL);
        }
        view = client.run(view.id().text());
        int cancelled = view.counts().cancelled() - before.counts().cancelled();
        if (json) {
            terminal.json(view);
        } else {
            terminal.print(
                    (cancelled > 0 ? "Cancelled " + Quantities.count(cancelled, "task") : "Nothing was left to cancel")
                            + " in " + view.id() + ": " + view.counts().describe());
            if (cancelled > 0 && before.counts().running() > 0) {
                terminal.note("'sortie pull " + view.id()
                        + " --failed' fetches the logs and files of those that had started.");
            }
        }
        return DONE;
    }

    /** Whether to wait on. A task on a node that can't be asked is stopped when the node returns. */
    private boolean stopping(RunId id, Terminal terminal) {
        List<Reason> left =
                client.why(id, task).stream().filter(it -> !it.state().ended()).toList();
        if (!left.isEmpty() && left.stream().allMatch(it -> it.code() == Reason.Code.NODE_SILENT)) {
            terminal.note(
                    left.get(0).task() + " " + left.get(0).reason() + ". It is stopped as soon as the node answers.");
            return false;
        }
        return !left.isEmpty();
    }
}
