package dev.sortie.cli.server;

import dev.sortie.cli.show.ShortForms;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.Quantities;
import dev.sortie.model.api.Reclaimed;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Free stored files and workspaces that no run needs.")
public final class GcVerb extends Verb {
    @Option(
            names = "--older-than",
            paramLabel = "AGE",
            description =
                    "First remove the runs that ended longer ago than this, such as 30d. Runs with undelivered outputs stay.")
    @Nullable
    String olderThan;

    @Override
    public int execute(Terminal terminal) {
        Reclaimed freed = client.gc(olderThan == null ? null : Duration.ofSeconds(Quantities.seconds(olderThan)));
        if (json) {
            terminal.json(freed);
            return DONE;
        }
        terminal.print("Freed " + Quantities.formatBytes(freed.bytes()) + " in "
                + Quantities.count(freed.files(), "stored file") + "; removed "
                + Quantities.count(freed.runs().size(), "run") + " and "
                + Quantities.count(freed.workspaces(), "workspace") + ".");
        if (!freed.keptUndelivered().isEmpty()) {
            terminal.print("Kept for their undelivered outputs: "
                    + ShortForms.some(
                            freed.keptUndelivered(), freed.keptUndelivered().size()));
        }
        freed.problems().forEach(terminal::note);
        return DONE;
    }
}
