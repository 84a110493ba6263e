package dev.sortie.cli.submit;

import dev.sortie.spec.importer.Importers;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** What the help says of the files that the importers on the class path read. */
final class ImporterHelp {
    private ImporterHelp() {}

    static String ofRun() {
        Stream<String> others = Importers.all().stream().flatMap(it -> it.runHelp().stream());
        return listed(
                Stream.concat(Stream.of("The experiment file or its folder (default: sortie.yaml)"), others)
                        .toList(),
                ", or ");
    }

    static String ofImport() {
        return "Of "
                + listed(
                        Importers.all().stream()
                                .flatMap(it -> it.tools().stream())
                                .distinct()
                                .toList(),
                        " or ");
    }

    /** Gives a command's one parameter its description, which an annotation can't since it is not a constant. */
    static void describeFile(CommandSpec command, String description) {
        PositionalParamSpec file = command.positionalParameters().get(0);
        command.remove(file)
                .addPositional(file.toBuilder()
                        .description(description.replace("%", "%%"))
                        .build());
    }

    private static String listed(List<String> items, String beforeLast) {
        int last = items.size() - 1;
        return (last < 1
                        ? String.join("", items)
                        : String.join(", ", items.subList(0, last)) + beforeLast + items.get(last))
                + ".";
    }
}
