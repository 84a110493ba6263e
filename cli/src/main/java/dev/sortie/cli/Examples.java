package dev.sortie.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;

/** The examples at the end of each help text. */
final class Examples {
    private static final int MOST = 5;

    private Examples() {}

    static List<String> all() throws IOException {
        try (InputStream in = requireNonNull(Examples.class.getResourceAsStream("examples.txt"))) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }

    static void addTo(CommandLine command) throws IOException {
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
