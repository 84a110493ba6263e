package dev.sortie.spec.config;

import dev.sortie.files.Home;
import dev.sortie.model.Quantities;
import dev.sortie.model.config.Login;
import dev.sortie.model.config.Secret;
import dev.sortie.spec.yaml.TextFile;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the values of the config that depend on the home or hold credentials. No message here quotes a secret. */
public final class ConfigValues {
    public static final List<String> LOGIN_KEYS =
            List.of("port", "user", "ssh_config", "key_file", "key", "password", "totp_secret", "proxy_command");

    private final Home home;

    public ConfigValues(Home home) {
        this.home = home;
    }

    public Path path(String text) {
        return home.root().resolve(Home.expand(text)).normalize();
    }

    public Login login(Yaml.Mapping written, String host, @Nullable Integer port, @Nullable String user) {
        Secret totp = secret(written, "totp_secret");
        if (totp != null && !totp.reveal().matches("[A-Za-z2-7 ]{8,}=*")) {
            throw written.at("totp_secret")
                    .error("'totp_secret' must be the base32 key that an authenticator app is set up with");
        }
        Integer statedPort =
                written.parse("port", it -> Quantities.integer(it, 1, 65_535)).orElse(port);
        Secret key = secret(written, "key");
        Secret password = secret(written, "password");
        return written.where()
                .locate(() -> new Login(
                        host,
                        statedPort,
                        written.text("user").orElse(user),
                        written.text("ssh_config").map(this::path).orElse(null),
                        written.text("key_file").map(this::path).orElse(null),
                        key,
                        password,
                        totp,
                        written.text("login_command").orElse(null),
                        written.text("proxy_command").orElse(null)));
    }

    /** The text itself, {@code {file: PATH}}, or {@code {env: NAME}} from the server's environment. */
    public @Nullable Secret secret(Yaml.Mapping owner, String key) {
        Yaml value = owner.get(key).orElse(null);
        if (!(value instanceof Yaml.Mapping source)) {
            return value == null ? null : new Secret(value.asText(key));
        }
        if (source.entries().size() != 1 || !(source.has("file") || source.has("env"))) {
            throw source.where().error("'" + key + "' must be the secret in quotes, {file: PATH} or {env: NAME}");
        }
        return new Secret(source.parse(
                        "file", file -> TextFile.read(path(file), file).replaceAll("\n+$", ""))
                .orElseGet(() -> {
                    String name = source.text("env").orElseThrow();
                    return Optional.ofNullable(System.getenv(name))
                            .orElseThrow(() -> source.where()
                                    .error("the server has no variable " + name
                                            + "; export it, and run 'sortie server stop' if a server runs"));
                }));
    }
}
