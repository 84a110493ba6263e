package dev.sortie.cli;

import dev.sortie.files.Text;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;

/** The examples at the end of each help text. */
final class Examples {
    private static final int MOST = 5;

    private Examples() {}

    static List<String> all() {
        return Text.resource(Examples.class, "examples.txt").lines().toList();
    }

    static void addTo(CommandLine command) {
        String name = command.getCommandSpec().qualifiedName();
        var usage = command.getCommandSpec().usageMessage();
        usage.footer(Stream.of(
                        Stream.of("", "Examples:"),
                        all().stream()
                                .filter(it -> (it + " ").startsWith(name + " "))
                                .limit(MOST)
                                .map(it -> "  " + it),
                        Stream.of(usage.footer()))
                .flatMap(it -> it)
                .toArray(String[]::new));
    }
}
