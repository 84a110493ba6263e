package dev.sortie.cli.runs;

import dev.sortie.cli.show.ShortForms;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.api.Operation;
import dev.sortie.model.api.RunQuery;
import dev.sortie.model.api.RunSummary;
import dev.sortie.model.state.Owner;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "List runs, notebooks, downloads and pulls: all that are running, and the latest others.")
public final class PsVerb extends Verb {
    private static final int LATEST = 20;

    @Option(
            names = {"-a", "--all"},
            description = "List every run.")
    boolean all;

    @Option(names = "--project", paramLabel = "NAME", description = "Only the runs and notebooks of this project.")
    @Nullable
    String project;

    @Override
    public int execute(Terminal terminal) {
        List<RunSummary> runs = client.runs(new RunQuery(all ? 0 : LATEST, project, null, null, null, null));
        List<Operation> operations = project != null
                ? List.of()
                : client.catalogue().operations().stream()
                        .filter(it -> all
                                || it.endedAt() == null
                                || Duration.between(it.endedAt(), Instant.now()).toHours() < 1)
                        .toList();
        var table = new TextTable("RUN", "PROJECT", "TEAM", "USER", "STATE", "SUBMITTED", "TIME", "PROGRESS");
        for (Operation it : operations) {
            table.row(
                    it.id(),
                    null,
                    ShortForms.team(it.team()),
                    it.user().equals(Owner.SERVERS_OWN) ? null : it.user(),
                    it.state().label(),
                    ShortForms.between(it.submittedAt(), null) + " ago",
                    ShortForms.between(it.submittedAt(), it.endedAt()),
                    it.subject()
                            + (it.failure() != null
                                    ? ": " + it.failure()
                                    : it.bytes() > 0 ? ": " + it.progress() : ""));
        }
        for (RunSummary run : runs) {
            table.row(
                    run.id(),
                    run.project(),
                    ShortForms.team(run.team()),
                    ShortForms.team(run.team()) == null ? null : run.user(),
                    run.state().label(),
                    ShortForms.between(run.submittedAt(), null) + " ago",
                    ShortForms.between(run.submittedAt(), run.endedAt()),
                    run.warnings().isEmpty()
                            ? run.counts().describe()
                            : run.warnings().get(0));
        }
        return print(
                Stream.concat(runs.stream(), operations.stream()).toList(),
                table,
                project != null ? "No runs in that project." : "No runs yet. Start one with: sortie run FILE",
                terminal);
    }
}
