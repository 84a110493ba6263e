package dev.sortie.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Address;
import dev.sortie.model.Plugins;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.model.config.StoreConfig;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.storage.ObjectStoreType;
import dev.sortie.spec.storage.StorageType;
import dev.sortie.spec.yaml.Yaml;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the config's {@code store}. No message here quotes the database's URL, which may hold a password. */
final class StoreReader {
    private static final long CHANGES_PER_RUN = 10L << 30;
    private static final long TAKEOVER_SECONDS = 10;
    private static final List<String> OPTIONS = List.of("sslmode", "sslrootcert", "sslcert", "sslkey", "currentSchema");
    private static final List<String> SSL_MODES =
            List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");
    private static final int POSTGRES_PORT = 5432;
    private static final Pattern POSTGRES = Pattern.compile(
            "postgres(?:ql)?://(?<user>[^:/?@]+)(?::(?<password>[^/?]*))?@"
                    + "(?<host>\\[[0-9a-fA-F:]+]|[\\w.-]+)(?::(?<port>\\d{1,5}))?/(?<name>[^/?@]+)(?:\\?(?<options>.*))?");

    private StoreReader() {}

    static StoreConfig read(Yaml.Mapping store, ConfigValues values) {
        store.allowOnly(
                ConfigKeys.with(
                        bucketKeys(),
                        "path",
                        "limit",
                        "changes_per_run",
                        "database",
                        "password",
                        "takeover_after",
                        "url"),
                "'store'");
        return new StoreConfig(
                values.path(store.text("path").orElse("store")),
                store.parse("limit", Quantities::bytes).orElse(0L),
                store.parse("changes_per_run", Quantities::bytes).orElse(CHANGES_PER_RUN),
                database(store, values),
                bucket(store, values));
    }

    private static StoreConfig.@Nullable Postgres database(Yaml.Mapping store, ConfigValues values) {
        Secret url = values.secret(store, "database");
        if (url == null) {
            List.of("password", "takeover_after").forEach(key -> refuseWithout(store, key, "'database'"));
            return null;
        }
        long seconds = store.parse("takeover_after", Quantities::seconds).orElse(TAKEOVER_SECONDS);
        if (seconds < 2 || seconds > 60) {
            throw store.at("takeover_after").error("'takeover_after' must be from 2s to 1m");
        }
        Secret password = values.secret(store, "password");
        return store.at("database").locate(() -> postgres(url.reveal().strip(), password, Duration.ofSeconds(seconds)));
    }

    private static StoreConfig.Postgres postgres(String url, @Nullable Secret password, Duration takeoverAfter) {
        Matcher parts = POSTGRES.matcher(url);
        if (!parts.matches()) {
            throw malformed();
        }
        int port = parts.group("port") == null ? POSTGRES_PORT : Integer.parseInt(parts.group("port"));
        if (port < 1 || port > 65_535) {
            throw malformed();
        }
        var options = new HashMap<String, String>();
        if (parts.group("options") != null) {
            for (String option : parts.group("options").split("&")) {
                String[] pair = option.split("=", 2);
                if (pair.length != 2 || !pair[0].matches("\\w+")) {
                    throw malformed();
                }
                if (!OPTIONS.contains(pair[0])) {
                    throw SortieException.badInput(
                            "'database' has no option '" + pair[0] + "'" + Spelling.hint(pair[0], OPTIONS));
                }
                options.put(pair[0], decode(pair[1]));
            }
        }
        String mode = options.getOrDefault("sslmode", "prefer");
        if (!SSL_MODES.contains(mode)) {
            throw SortieException.badInput("'database' has an unknown 'sslmode'" + Spelling.hint(mode, SSL_MODES));
        }
        String inUrl = parts.group("password");
        if (inUrl != null && password != null) {
            throw SortieException.badInput("the password is both in 'database' and in 'password'; remove one");
        }
        return new StoreConfig.Postgres(
                parts.group("host"),
                port,
                decode(parts.group("name")),
                decode(parts.group("user")),
                inUrl == null ? password : new Secret(decode(inUrl)),
                options,
                takeoverAfter);
    }

    private static String decode(String text) {
        if (text.matches(".*%(?!\\p{XDigit}{2}).*")) {
            throw malformed();
        }
        return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    }

    private static SortieException malformed() {
        return SortieException.badInput(
                "'database' must have the form postgresql://USER[:PASSWORD]@HOST[:PORT]/DATABASE[?NAME=VALUE&...];"
                        + " in a password write / as %2F, ? as %3F and % as %25");
    }

    private static List<String> bucketKeys() {
        return Plugins.all(StorageType.class).stream()
                .filter(ObjectStoreType.class::isInstance)
                .flatMap(it -> it.keys().stream())
                .toList();
    }

    private static @Nullable StorageConfig bucket(Yaml.Mapping store, ConfigValues values) {
        String url = store.text("url").map(it -> it.replaceAll("/+$", "")).orElse(null);
        if (url == null) {
            bucketKeys().forEach(key -> refuseWithout(store, key, "'url'"));
            return null;
        }
        ObjectStoreType type = ObjectStoreType.of(url).orElse(null);
        if (type == null
                || !url.matches("\\w+://[\\w.-]+(/.+)?")
                || Address.parse(url).path().contains("//")) {
            throw store.at("url")
                    .error("the store's 'url' must have the form s3://BUCKET/PREFIX; a folder goes in 'path', and"
                            + " PostgreSQL in 'database'");
        }
        return new StorageConfig(url, type.read(store, Address.parse(url), values));
    }

    private static void refuseWithout(Yaml.Mapping store, String key, String needed) {
        if (store.has(key)) {
            throw store.at(key).error("'" + key + "' has no effect without " + needed + "; add that, or remove this");
        }
    }
}
