package dev.sortie.cli.submit;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importers;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        description =
                "Print the config or the steps that another tool's file comes to. Nothing is contacted or changed.")
public final class ImportVerb extends Verb {
    @Parameters(paramLabel = "FILE", descriptionKey = ImporterHelp.IMPORT_FILE)
    Path file = Path.of("");

    @Spec
    void describe(CommandSpec spec) {
        spec.resourceBundle(new ImporterHelp());
    }

    @Override
    public int execute(Terminal terminal) {
        ImportResult imported = Importers.convert(file);
        if (json) {
            terminal.json(imported);
            return DONE;
        }
        if (imported.config().isEmpty() && !imported.steps().isEmpty()) {
            terminal.print("# For sortie.yaml:\n" + imported.steps().strip());
            comment("Notes:", imported.notes(), terminal);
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
