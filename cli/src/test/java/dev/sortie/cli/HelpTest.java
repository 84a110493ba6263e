package dev.sortie.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class HelpTest {
    private static Stream<CommandLine> below(CommandLine command) {
        return Stream.concat(
                Stream.of(command), command.getSubcommands().values().stream().flatMap(HelpTest::below));
    }

    @Test
    void everyCommandHasAnExample() {
        for (CommandLine command : below(Main.parser("", List.of())).toList()) {
            Examples.addTo(command);
            assertThat(command.getUsageMessage())
                    .contains("Examples:\n  " + command.getCommandSpec().qualifiedName());
        }
    }

    @Test
    void everyExampleInTheHelpAndTheManualParses() throws IOException {
        var lines = new ArrayList<>(Examples.all());
        for (Path page : Stream.concat(Disk.list(Path.of("../docs")).stream(), Stream.of(Path.of("../README.md")))
                .filter(it -> it.toString().endsWith(".md"))
                .toList()) {
            Files.readAllLines(page).stream()
                    .filter(it -> it.matches("(\\./)?sortie [a-z].*"))
                    .forEach(lines::add);
        }
        for (String line : lines) {
            String[] words = Pattern.compile("'[^']*'|\"[^\"]*\"|\\S+")
                    .matcher(line.replaceFirst(" (--|[#<>|]|&&) .*", ""))
                    .results()
                    .skip(1)
                    .map(it -> it.group())
                    .toArray(String[]::new);
            assertThat(Main.parser(words[0], List.of()).parseArgs(words).hasSubcommand())
                    .as(line)
                    .isTrue();
        }
    }
}
