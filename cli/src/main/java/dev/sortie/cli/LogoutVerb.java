package dev.sortie.cli;

import dev.sortie.cli.show.Terminal;
import dev.sortie.client.SavedLogin;
import java.io.IOException;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
        description =
                "Forget the team server, and use this machine's own again. The token stays valid until it is revoked.")
final class LogoutVerb extends Verb {
    @Override
    int execute(Terminal terminal) throws IOException {
        boolean was = SavedLogin.forget(home);
        if (json) {
            terminal.json(Map.of("logged_out", was));
        } else {
            terminal.print(was ? "Logged out." : "You were not logged in.");
        }
        return DONE;
    }
}
