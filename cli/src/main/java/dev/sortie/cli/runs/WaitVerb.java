package dev.sortie.cli.runs;

import dev.sortie.cli.show.OperationFollower;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Follow a run until it ends and its results are delivered.")
public final class WaitVerb extends Verb {
    @Parameters(arity = "0..1", paramLabel = "RUN", description = RUN_HELP)
    String run = "last";

    @Override
    public int execute(Terminal terminal) {
        return operation(run, null)
                .map(it -> follow(
                        it,
                        false,
                        terminal,
                        () -> OperationFollower.describe(client.catalogue().operation(it.id()))))
                .orElseGet(() -> follow(client.run(run), terminal));
    }
}
