package dev.sortie.backend.ssh;

import dev.sortie.model.config.Login;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** One transport per login, so that pools and storages on one host share a connection. */
public final class Logins {
    private final Path folder;
    private final Map<Login, SshTransport> transports = new ConcurrentHashMap<>();
    private volatile Optional<String> agent = Optional.empty();

    public Logins(Path folder) {
        this.folder = folder;
    }

    public SshTransport transport(Login login) {
        if (!transports.containsKey(login)) {
            // A rented machine's SSH config goes when the machine does.
            transports.keySet().removeIf(it -> it.sshConfig() != null && !Files.exists(it.sshConfig()));
        }
        return transports.computeIfAbsent(login, it -> new SshTransport(it, folder, () -> agent));
    }

    /** Later logins use this shell's SSH agent, since the one that the server started with may be gone. */
    public void useAgentOf(Map<String, String> environment) {
        Optional<String> next =
                Optional.ofNullable(environment.get("SSH_AUTH_SOCK")).or(() -> agent);
        if (!next.equals(agent)) {
            agent = next;
            transports.values().forEach(SshTransport::forgetFailures);
        }
    }
}
