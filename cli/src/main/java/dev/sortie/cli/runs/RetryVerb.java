package dev.sortie.cli.runs;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.api.RunView;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Run a run's failed, cancelled and skipped tasks again, from the same snapshot.")
public final class RetryVerb extends Verb {
    @Parameters(paramLabel = "RUN", description = "A run's id or its start, an experiment's name, or 'last'.")
    String run = "";

    @Option(
            names = {"-d", "--detach"},
            description = "Print the run's id and return.")
    boolean detach;

    @Override
    public int execute(Terminal terminal) {
        RunView view = client.retry(client.run(run).id());
        return detach ? detach(view, terminal) : follow(view, terminal);
    }
}
