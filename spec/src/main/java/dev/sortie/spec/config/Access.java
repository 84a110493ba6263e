package dev.sortie.spec.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Home;
import dev.sortie.model.Address;
import dev.sortie.model.Quantities;
import dev.sortie.model.config.Aws;
import dev.sortie.model.config.Login;
import dev.sortie.model.config.Registry;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.spec.yaml.TextFile;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the parts of the config that hold credentials. No message here quotes a secret. */
final class Access {
    static final List<String> LOGIN_KEYS =
            List.of("port", "user", "ssh_config", "key_file", "key", "password", "totp_secret", "proxy_command");
    static final List<String> AWS_KEYS =
            List.of("region", "endpoint", "profile", "access_key", "secret_key", "session_token");

    private final Home home;

    Access(Home home) {
        this.home = home;
    }

    Path path(String text) {
        return home.root().resolve(Home.expand(text)).normalize();
    }

    Login login(Yaml.Mapping written, String host, @Nullable Integer port, @Nullable String user) {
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

    List<Registry> registries(Yaml.Mapping all) {
        var registries = new ArrayList<Registry>();
        for (String name : all.entries().keySet()) {
            Yaml.Mapping written = all.mapping(name)
                    .allowOnly(
                            List.of("host", "user", "password", "namespaces", "insecure", "ecr"),
                            "registry '" + name + "'");
            String host = written.text("host").orElse(name);
            if (!host.matches("localhost|[A-Za-z0-9][A-Za-z0-9.-]*[.:][A-Za-z0-9.:-]+")
                    || written.has("user") != written.has("password")) {
                throw all.at(name)
                        .error(
                                "registry '" + name
                                        + "' needs a 'host' such as registry.example.org:5000, and both or neither of 'user' and 'password'");
            }
            registries.add(new Registry(
                    name,
                    host,
                    written.text("user").orElse(null),
                    secret(written, "password"),
                    written.list("namespaces").stream()
                            .map(it -> it.asText("namespaces"))
                            .toList(),
                    written.flag("insecure", false),
                    written.has("ecr") ? aws(written.mapping("ecr").allowOnly(AWS_KEYS, "'ecr'")) : null));
        }
        return registries;
    }

    Map<String, StorageConfig> storages(Yaml.Mapping all) {
        var storages = new LinkedHashMap<String, StorageConfig>();
        for (String name : all.entries().keySet()) {
            Yaml.Mapping written = all.mapping(name);
            String owner = "storage '" + name + "'";
            String url = written.text("url")
                    .orElseThrow(() -> all.at(name).error(owner + " needs a 'url', such as s3://bucket/prefix"))
                    .replaceAll("/+$", "");
            Address address = written.at("url").locate(() -> Address.parse(url));
            storages.put(
                    name,
                    switch (address.scheme()) {
                        case "s3" ->
                            new StorageConfig(
                                    url, aws(written.allowOnly(ConfigReader.with(AWS_KEYS, "url"), owner)), null, null);
                        case "http", "https" ->
                            new StorageConfig(
                                    url,
                                    null,
                                    authorization(
                                            written.allowOnly(List.of("url", "token", "user", "password"), owner)),
                                    null);
                        case "ssh" ->
                            new StorageConfig(
                                    url,
                                    null,
                                    null,
                                    login(
                                            written.allowOnly(ConfigReader.with(LOGIN_KEYS, "url"), owner),
                                            address.host(),
                                            address.port(),
                                            address.user()));
                        default ->
                            throw written.at("url")
                                    .error("a storage's 'url' must start with s3://, https://, http:// or ssh://");
                    });
        }
        return storages;
    }

    private @Nullable Secret authorization(Yaml.Mapping written) {
        Secret token = secret(written, "token");
        Secret password = secret(written, "password");
        if (written.has("user") != (password != null) || (token != null && password != null)) {
            throw written.where().error("give a 'token', or a 'user' and a 'password'");
        }
        if (password != null) {
            return new Secret("Basic "
                    + Base64.getEncoder()
                            .encodeToString(
                                    (written.text("user").orElseThrow() + ":" + password.reveal()).getBytes(UTF_8)));
        }
        return token == null ? null : new Secret("Bearer " + token.reveal().strip());
    }

    Aws aws(Yaml.Mapping written) {
        if (written.has("access_key") != written.has("secret_key")) {
            throw written.where().error("give both or neither of 'access_key' and 'secret_key'");
        }
        return new Aws(
                written.text("region").orElse(null),
                written.text("endpoint").orElse(null),
                written.text("profile").orElse(null),
                secret(written, "access_key"),
                secret(written, "secret_key"),
                secret(written, "session_token"));
    }

    /** The text itself, {@code {file: PATH}}, or {@code {env: NAME}} from the server's environment. */
    @Nullable
    Secret secret(Yaml.Mapping owner, String key) {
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
