package dev.sortie.cli;

import dev.sortie.client.Endpoint;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.local.LocalServer;
import dev.sortie.files.Home;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Where a command is given: the folder that its paths start from, the shell's variables, and the server. */
record Invocation(Path folder, Map<String, String> environment, Home home, Endpoint.Source server) {
    /** The server is the one that the user has logged in to, or else their own. */
    static Invocation ofThisProcess() {
        Home home = Home.fromEnvironment();
        var environment = new HashMap<>(System.getenv());
        // The launcher may have set LC_ALL so that Java can handle any file name; tasks get the original.
        String original = System.getProperty("sortie.caller.lc_all");
        if (original != null) {
            environment.compute("LC_ALL", (name, value) -> original.isEmpty() ? null : original);
        }
        Endpoint.Source own = new LocalServer(home).onDemand();
        return new Invocation(Path.of(""), environment, home, () -> {
            Optional<SavedLogin> login = SavedLogin.find(home);
            return login.isPresent() ? login.get().endpoint() : own.find();
        });
    }
}
