package dev.sortie.cli;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import java.util.List;
import java.util.Map;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
        description = "Print the script that completes verbs and options in bash and zsh. Source it from your profile.")
final class CompletionVerb extends Verb {
    @Override
    public int execute(Terminal terminal) {
        String script = AutoComplete.bash("sortie", Main.parser("", List.of()));
        return say(Map.of("script", script), () -> script, terminal);
    }
}
