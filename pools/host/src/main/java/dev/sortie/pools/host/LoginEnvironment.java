package dev.sortie.pools.host;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Shell;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.Shells;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The variables and functions that a login shell on a host ends up with, which are what remote tasks start from. */
final class LoginEnvironment {
    private static final Pattern OF_A_LOGIN = Pattern.compile(
            "HOME|USER|LOGNAME|SHELL|PATH|LANG|KRB5CCNAME|SLURM_CONF\\w*|SGE_(ROOT|CELL|\\w+_PORT)|PBS_(CONF_FILE|DEFAULT|SERVER)|LSF_\\w+DIR");

    /** The host was reached, but its profile or the pool's {@code login_command} failed. */
    static final class ProfileFailed extends IOException {
        private static final long serialVersionUID = 1;

        ProfileFailed(String message) {
            super(message);
        }
    }

    private LoginEnvironment() {}

    /** A shell on this machine that starts like a new login, so that no job inherits what the server was started with. */
    static Process bareShell() throws IOException {
        var builder = new ProcessBuilder("bash", "--noprofile", "--norc");
        builder.environment().keySet().removeIf(OF_A_LOGIN.asMatchPredicate().negate());
        return builder.start();
    }

    static Map<String, String> read(Shells shells, @Nullable String command) throws IOException {
        String mark = UUID.randomUUID().toString();
        String inLogin = new ShellScript()
                .set("_s_login_command", requireNonNullElse(command, ":"))
                .set("_s_mark", mark)
                .include(LoginEnvironment.class, "login.sh")
                .text();
        String reply;
        try {
            reply = shells.run(new ShellScript().set("_s_login", inLogin).text()
                    + "unset LC_ALL; printf %s \"$_s_login\" | _s_path=$PATH bash -l");
        } catch (Session.Failed e) {
            throw new ProfileFailed("its login_command or profile failed: " + e.getMessage());
        }
        String[] parts = reply.split(mark + "\0", -1);
        if (parts.length < 3) {
            throw new ProfileFailed("its login shell ended early: " + Session.lastOf(reply, "it printed nothing"));
        }
        var environment = new TreeMap<String, String>();
        for (String entry : parts[1].split("\0")) {
            String[] pair = entry.split("=", 2);
            if (pair.length == 2 && !pair[0].startsWith("SSH_")) {
                environment.put(pair[0], pair[1]);
            }
        }
        return environment;
    }

    /** Script lines that give Sortie's own commands that environment, apart from its language. */
    static String exports(Map<String, String> environment) {
        List<String> variables = environment.entrySet().stream()
                .filter(it -> Shell.isIdentifier(it.getKey())
                        && !Shell.isReserved(it.getKey())
                        && !it.getKey().equals("LC_ALL"))
                .map(it -> it.getKey() + "=" + it.getValue())
                .toList();
        return variables.isEmpty()
                ? ""
                : new ShellScript().call("export", variables).text();
    }
}
