package dev.sortie.model.config;

import dev.sortie.model.SortieException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a host. What is null is left to the user's SSH config.
 *
 * @param command bash text to run after logging in; tasks get the environment that it leaves
 */
public record Login(
        String host,
        @Nullable Integer port,
        @Nullable String user,
        @Nullable Path sshConfig,
        @Nullable Path keyFile,
        @Nullable Secret key,
        @Nullable Secret password,
        @Nullable Secret totp,
        @Nullable String command,
        @Nullable String proxyCommand)
        implements StorageConfig.Credentials {
    public static final Pattern NAME = Pattern.compile("[\\w:][\\w.:@-]{0,200}");

    public Login {
        if (!NAME.matcher(host).matches()
                || (user != null && !NAME.matcher(user).matches())) {
            throw SortieException.badInput("'" + host + "' or its user is not a name that SSH takes");
        }
    }
}
