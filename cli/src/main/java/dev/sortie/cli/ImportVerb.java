package dev.sortie.cli;

import dev.sortie.cli.show.Terminal;
import dev.sortie.spec.MlSteam;
import dev.sortie.spec.dpdispatcher.DpImport;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Plain;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Print the config that a file of DPDispatcher, DP-GEN or MLSteam comes to. Nothing is contacted or changed.")
final class ImportVerb extends Verb {
    @Parameters(
            paramLabel = "FILE",
            description = "A machine, its resources, both, DP-GEN's machine.json, or mlsteam.yml.")
    Path file = Path.of("");

    @Override
    int execute(Terminal terminal) {
        Yaml.Mapping root = JsonReader.readEither(file, file.toString());
        if (MlSteam.matches(root)) {
            MlSteam.Translated job = MlSteam.translate(root);
            String experiment = Plain.text(job.experiment());
            say(
                    Map.of("experiment", experiment, "notes", job.notes()),
                    () -> "# For sortie.yaml:\n" + experiment.strip(),
                    terminal);
            comment("Not carried over:", json ? List.of() : job.notes(), terminal);
            return DONE;
        }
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
