package dev.sortie.cli;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.show.Words;
import dev.sortie.model.api.RunSummary;
import dev.sortie.model.state.Owner;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "List runs: all that are running, and the latest others.")
final class PsVerb extends Verb {
    private static final int LATEST = 20;

    @Option(
            names = {"-a", "--all"},
            description = "List every run.")
    boolean all;

    @Override
    int execute(Terminal terminal) {
        List<RunSummary> runs = client.runs(all ? 0 : LATEST);
        if (json) {
            terminal.json(runs);
        } else if (runs.isEmpty()) {
            terminal.note("No runs yet. Start one with: sortie run FILE");
        } else {
            var table = new TextTable("RUN", "TEAM", "USER", "STATE", "SUBMITTED", "TIME", "TASKS");
            for (RunSummary run : runs) {
                boolean shared = !run.team().equals(Owner.NO_TEAM);
                table.row(
                        run.id(),
                        shared ? run.team() : null,
                        shared ? run.user() : null,
                        run.state().label(),
                        Words.between(run.submittedAt(), null) + " ago",
                        Words.between(run.submittedAt(), run.endedAt()),
                        run.counts().describe());
            }
            table.print(terminal);
        }
        return DONE;
    }
}
