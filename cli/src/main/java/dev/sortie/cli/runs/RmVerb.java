package dev.sortie.cli.runs;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Removed;
import dev.sortie.model.api.RunSummary;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Remove ended runs, with their logs and cached results. Delivered files stay.")
public final class RmVerb extends Verb {
    @Parameters(
            arity = "1..*",
            paramLabel = "RUN",
            description = "A run's id or its start, an experiment's name, or 'last'.")
    List<String> runs = new ArrayList<>();

    @Option(names = "--force", description = "Also if outputs have not been delivered.")
    boolean force;

    @Override
    public int execute(Terminal terminal) {
        // Names are resolved first: were a reply lost, repeating "remove last" would remove a second run.
        List<RunSummary> all = client.runs(0);
        List<RunId> ids = runs.stream()
                .map(run -> all.stream()
                        .map(RunSummary::id)
                        .filter(it -> it.text().equals(run))
                        .findFirst()
                        .orElseGet(() -> client.run(run).id()))
                .distinct()
                .toList();
        for (RunId id : ids) {
            client.remove(id, force);
            if (!json) {
                terminal.print("Removed " + id);
            }
        }
        if (json) {
            terminal.json(new Removed(ids));
        } else {
            terminal.note("'sortie gc' frees the stored files that no other run needs.");
        }
        return DONE;
    }
}
