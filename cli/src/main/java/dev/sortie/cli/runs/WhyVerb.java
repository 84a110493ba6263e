package dev.sortie.cli.runs;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.api.Reason;
import dev.sortie.model.state.TaskState;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Say why tasks wait, failed or missed the cache, and what would change that.")
public final class WhyVerb extends Verb {
    @Parameters(index = "0", arity = "0..1", paramLabel = "RUN", description = RUN_HELP)
    String run = "last";

    @Parameters(index = "1", arity = "0..1", paramLabel = "TASK", description = TASK_HELP)
    @Nullable
    String task;

    @Override
    public int execute(Terminal terminal) {
        List<Reason> reasons = client.why(client.run(run).id(), task);
        if (json) {
            terminal.json(reasons);
            return DONE;
        }
        for (Reason it : reasons) {
            String others = it.count() > 1
                    ? " (first of " + it.count() + " " + it.state().label() + ")"
                    : "";
            terminal.print(it.task() + others + " " + it.reason() + (it.reason().endsWith(".") ? "" : "."));
            if (it.fix() != null && (task != null || it.state() != TaskState.CACHED)) {
                terminal.print("  -> " + it.fix());
            }
        }
        return DONE;
    }
}
