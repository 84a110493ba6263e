package dev.sortie.cli.access;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.SortieClient;
import dev.sortie.files.Text;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.User;
import dev.sortie.spec.yaml.TextFile;
import java.io.Console;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Use a team server from now on. The token is asked for, or read from standard input. Without a URL, say who you are.")
public final class LoginVerb extends Verb {
    private static final int LONGEST_TOKEN = 1000;

    @Parameters(arity = "0..1", paramLabel = "URL", description = "Such as https://sortie.example.org:8800.")
    @Nullable
    String url;

    @Option(
            names = "--ca",
            paramLabel = "FILE",
            description = "A PEM certificate to trust, for a server whose own is not publicly signed.")
    @Nullable
    Path authority;

    @Override
    public int execute(Terminal terminal) throws IOException {
        SavedLogin login = url != null
                ? new SavedLogin(
                        url, token(), authority == null ? null : TextFile.read(authority, authority.toString()))
                : SavedLogin.find(home)
                        .filter(it -> authority == null)
                        .orElseThrow(() -> SortieException.badInput("name the server: sortie login URL"));
        User user = new SortieClient(login::endpoint).me();
        if (url != null) {
            login.save(home);
        }
        if (json) {
            terminal.json(Map.of("url", login.url(), "user", user));
        } else {
            terminal.print("Logged in to " + login + " as " + user.name() + ": "
                    + (user.describe().isEmpty() ? "no team" : user.describe()));
        }
        return DONE;
    }

    @SuppressWarnings(
            "SystemConsoleNull") // Where a newer Java has a console without a terminal, it reads standard input too.
    private static String token() throws IOException {
        Console console = System.console();
        char[] typed = console == null ? null : console.readPassword("Token: ");
        return (typed != null ? new String(typed) : Text.lenient(System.in.readNBytes(LONGEST_TOKEN))).strip();
    }
}
