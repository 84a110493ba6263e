package dev.sortie.cli.pools;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.api.Check;
import dev.sortie.model.plan.TaskSpec;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Test each host of a pool: login, work folder, disk, GPUs, containers and registries. In a terminal it lets you answer a login's prompts, and the server keeps that connection.")
public final class CheckVerb extends Verb {
    @Parameters(arity = "0..1", paramLabel = "POOL", description = "A pool of the config (default: local).")
    String pool = TaskSpec.DEFAULT_POOL;

    @Override
    public int execute(Terminal terminal) throws IOException {
        List<Check> checks = client.check(pool);
        List<Check> asking = checks.stream()
                .filter(it -> !it.login().isEmpty() && terminal.canDraw())
                .toList();
        for (Check check : asking) {
            terminal.note("Logging in to " + check.host() + ":");
            new ProcessBuilder(check.login())
                    .inheritIO()
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start()
                    .onExit()
                    .join();
        }
        checks = asking.isEmpty() ? checks : client.check(pool);
        if (json) {
            terminal.json(checks);
        }
        String host = null;
        for (Check check : json ? List.<Check>of() : checks) {
            if (!check.host().equals(host)) {
                terminal.print(check.host());
                host = check.host();
            }
            terminal.print(String.format(
                    Locale.ROOT, "  %-6s %-13s %s", check.ok() ? "ok" : "FAILED", check.name(), check.detail()));
            if (check.fix() != null) {
                terminal.print("         -> " + check.fix());
            }
        }
        return checks.stream().allMatch(Check::ok) ? DONE : TASKS_FAILED;
    }
}
