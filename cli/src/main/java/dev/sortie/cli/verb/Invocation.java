package dev.sortie.cli.verb;

import dev.sortie.client.Endpoint;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.local.LocalServer;
import dev.sortie.files.Home;
import dev.sortie.files.Umask;
import dev.sortie.files.Walker;
import dev.sortie.model.RunId;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Where a command is given: the folder that its paths start from, the shell's variables, and the server. */
public record Invocation(Path folder, Map<String, String> environment, Home home, Endpoint.Source server, Host host) {
    /** The process that a command runs in. If that is the {@link Shortcut server's}, any of these may end its stay there. */
    public interface Host {
        void needOwnProcess();

        /** The command is about to read these. */
        void reading(List<Walker.Found> files);

        void submitting(RunId run);

        /** The command is about to wait a little longer for its run. */
        void waiting();

        /** The run that the server had begun to submit for this command. */
        Optional<RunId> handedOver();

        /** That of the shell which gave the command. */
        Umask umask();
    }

    /** A process that the command has to itself. */
    public record OwnProcess(Optional<RunId> handedOver) implements Host {
        @Override
        public void needOwnProcess() {}

        @Override
        public void reading(List<Walker.Found> files) {}

        @Override
        public void submitting(RunId run) {}

        @Override
        public void waiting() {}

        @Override
        public Umask umask() {
            return Umask.ofThisProcess();
        }
    }

    /** The server is the one that the user has logged in to, or else their own. */
    public static Invocation ofThisProcess() {
        Home home = Home.fromEnvironment();
        var environment = new HashMap<>(System.getenv());
        // The launcher may have set LC_ALL so that Java can handle any file name; tasks get the original.
        String original = System.getProperty("sortie.caller.lc_all");
        if (original != null) {
            environment.compute("LC_ALL", (name, value) -> original.isEmpty() ? null : original);
        }
        var host = new OwnProcess(
                Optional.ofNullable(System.getProperty("sortie.handed.over")).map(RunId::new));
        Endpoint.Source own = new LocalServer(home).onDemand(host.handedOver().isPresent());
        return new Invocation(
                Path.of(""),
                environment,
                home,
                () -> {
                    Optional<SavedLogin> login = SavedLogin.find(home);
                    return login.isPresent() ? login.get().endpoint() : own.find();
                },
                host);
    }
}
