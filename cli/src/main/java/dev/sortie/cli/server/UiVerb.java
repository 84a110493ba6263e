package dev.sortie.cli.server;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.client.SavedLogin;
import dev.sortie.files.Disk;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Open the web interface, signed in.")
public final class UiVerb extends Verb {
    @Option(names = "--no-open", description = "Only print the address.")
    boolean noOpen;

    @Override
    public int execute(Terminal terminal) throws IOException {
        String address = client.signInAddress();
        terminal.note(
                !noOpen && !json && open()
                        ? "Opening your browser. If it shows nothing, use this link, which works once:"
                        : "This link signs you in, once, within three minutes:");
        int port = URI.create(address).getPort();
        if (System.getenv("SSH_CONNECTION") != null && SavedLogin.find(home).isEmpty()) {
            terminal.note("From the machine that you logged in from, add this to your ssh command: -L " + port
                    + ":localhost:" + port);
        }
        return say(Map.of("url", address), () -> address, terminal);
    }

    /** The browser is given a private file that leads on, since every user can read a program's arguments. */
    private boolean open() throws IOException {
        boolean mac = System.getProperty("os.name").startsWith("Mac");
        String browser = System.getenv("BROWSER");
        if (!mac && browser == null && System.getenv("DISPLAY") == null && System.getenv("WAYLAND_DISPLAY") == null) {
            return false;
        }
        Path page = Disk.privateFolder(home.root()).resolve("open-ui.html");
        Disk.publish(
                page,
                0600,
                "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=" + client.signInAddress()
                        + "\"><title>Sortie</title>");
        try {
            new ProcessBuilder(
                            browser != null ? browser : mac ? "open" : "xdg-open",
                            page.toUri().toString())
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            return true;
        } catch (IOException noSuchProgram) {
            return false;
        }
    }
}
