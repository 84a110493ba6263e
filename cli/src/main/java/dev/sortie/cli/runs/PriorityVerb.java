package dev.sortie.cli.runs;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.api.RunView;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Change the priority of a run's queued tasks. It orders your own work, and never gets ahead of anyone else's.")
public final class PriorityVerb extends Verb {
    @Parameters(
            index = "0",
            paramLabel = "RUN",
            description = "A run's id or its start, an experiment's name, or 'last'.")
    String run = "";

    @Parameters(index = "1", paramLabel = "N", description = "Higher goes first.")
    int priority;

    @Option(names = "--step", paramLabel = "STEP", description = "Only this step's tasks.")
    @Nullable
    String step;

    @Override
    public int execute(Terminal terminal) {
        RunView view = client.prioritize(client.run(run).id(), step, priority);
        if (json) {
            terminal.json(view);
        } else {
            terminal.print("The queued tasks of " + (step == null ? "" : "step " + step + " of ") + view.id()
                    + " now have priority " + priority + ".");
        }
        return DONE;
    }
}
