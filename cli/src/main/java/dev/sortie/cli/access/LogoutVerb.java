package dev.sortie.cli.access;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.SortieClient;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
        description =
                "Forget the team server, and use this machine's own again. Your notebooks get new addresses; the token stays valid until it is revoked.")
public final class LogoutVerb extends Verb {
    @Override
    public int execute(Terminal terminal) throws IOException {
        try {
            SavedLogin.find(home).ifPresent(login -> new SortieClient(login::endpoint).signOut());
        } catch (SortieException | IOException e) {
            // A revoked token has no addresses left, and nothing may keep a user from logging out.
            if (!(e instanceof SortieException known && known.code() == SortieException.Code.UNAUTHORIZED)) {
                terminal.note("The server was not told, so your notebooks' addresses still work (" + e.getMessage()
                        + "). Log in and out again later, or have an admin revoke the token.");
            }
        }
        boolean was = SavedLogin.forget(home);
        if (json) {
            terminal.json(Map.of("logged_out", was));
        } else {
            terminal.print(was ? "Logged out." : "You were not logged in.");
        }
        return DONE;
    }
}
