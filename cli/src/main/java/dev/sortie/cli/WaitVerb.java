package dev.sortie.cli;

import dev.sortie.cli.show.OperationFollower;
import dev.sortie.cli.show.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Follow a run until it ends and its results are delivered.")
final class WaitVerb extends Verb {
    @Parameters(arity = "0..1", paramLabel = "RUN", description = RUN_HELP)
    String run = "last";

    @Override
    int execute(Terminal terminal) {
        return operation(run, null)
                .map(it -> follow(
                        it,
                        false,
                        terminal,
                        () -> OperationFollower.describe(client.catalogue().operation(it.id()))))
                .orElseGet(() -> follow(client.run(run), terminal));
    }
}
