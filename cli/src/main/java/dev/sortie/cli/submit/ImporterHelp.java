package dev.sortie.cli.submit;

import dev.sortie.spec.importer.Importers;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.ResourceBundle;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the help says of the files that the importers on the class path read. It is a resource bundle since the parser asks
 * one only when it prints the help, so other commands don't load the importers.
 */
final class ImporterHelp extends ResourceBundle {
    static final String RUN_FILE = "run.file";
    static final String IMPORT_FILE = "import.file";

    @Override
    public Enumeration<String> getKeys() {
        return Collections.enumeration(List.of(RUN_FILE, IMPORT_FILE));
    }

    /** The parser takes a description as a format string. */
    @Override
    protected @Nullable Object handleGetObject(String key) {
        return switch (key) {
            case RUN_FILE -> ofRun().replace("%", "%%");
            case IMPORT_FILE -> ofImport().replace("%", "%%");
            default -> null;
        };
    }

    private static String ofRun() {
        Stream<String> others = Importers.all().stream().flatMap(it -> it.runHelp().stream());
        return listed(
                Stream.concat(Stream.of("The experiment file or its folder (default: sortie.yaml)"), others)
                        .toList(),
                ", or ");
    }

    private static String ofImport() {
        return "Of "
                + listed(
                        Importers.all().stream()
                                .flatMap(it -> it.tools().stream())
                                .distinct()
                                .toList(),
                        " or ");
    }

    private static String listed(List<String> items, String beforeLast) {
        int last = items.size() - 1;
        return (last < 1
                        ? String.join("", items)
                        : String.join(", ", items.subList(0, last)) + beforeLast + items.get(last))
                + ".";
    }
}
