package dev.sortie.cli;

import dev.sortie.cli.show.Terminal;
import dev.sortie.spec.dpdispatcher.DpImport;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Print the config that a file of DPDispatcher or DP-GEN comes to. Nothing is contacted or changed.")
final class ImportVerb extends Verb {
    @Parameters(
            paramLabel = "FILE",
            description = "A machine, its resources, both, or DP-GEN's machine.json; JSON or YAML.")
    Path file = Path.of("");

    @Override
    int execute(Terminal terminal) {
        DpImport.Imported imported = DpImport.read(file);
        if (json) {
            terminal.json(imported);
            return DONE;
        }
        terminal.print(
                imported.config().isEmpty()
                        ? "# No pool could be made."
                        : "# For config.yaml:\n" + imported.config().strip());
        comment(
                "For the experiment file, with each step's folders and outputs added:",
                imported.steps().lines().toList(),
                terminal);
        comment(
                "These variables stand for the file's secrets. Export them, then run 'sortie server stop':",
                imported.variables(),
                terminal);
        comment("Not carried over:", imported.notes(), terminal);
        return DONE;
    }

    private static void comment(String title, List<String> lines, Terminal terminal) {
        if (!lines.isEmpty()) {
            terminal.print("\n# " + title);
            lines.stream().flatMap(String::lines).forEach(line -> terminal.print("#   " + line));
        }
    }
}
