package dev.sortie.cli.submit;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.api.CloneRequest;
import dev.sortie.model.api.RunView;
import dev.sortie.model.plan.Origin;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(description = "Repeat a run from its exact snapshot, whatever has become of its folder.")
public final class CloneVerb extends Verb {
    @Parameters(arity = "0..1", paramLabel = "RUN", description = RUN_HELP)
    String run = "last";

    @Mixin
    RunOptionsMixin choices;

    @Override
    public int execute(Terminal terminal) throws IOException {
        RunView first = client.run(run);
        RunId id = RunId.generate(first.name(), ThreadLocalRandom.current());
        Path out = requireNonNullElse(choices.out, invocation.folder().resolve(Origin.RESULTS_FOLDER + "/" + id))
                .toAbsolutePath()
                .normalize();
        RunView clone = client.cloneRun(
                first.id(),
                new CloneRequest(
                        id,
                        choices.settings,
                        choices.pools,
                        choices.project,
                        choices.budget == null ? null : Quantities.money(choices.budget),
                        choices.cache,
                        choices.noCache,
                        out.toString(),
                        environment(first.secrets()),
                        invocation.host().umask().bits()));
        return submitted(clone, choices.detach, terminal);
    }
}
