package dev.sortie.server.config;

import dev.sortie.model.Address;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** Reads the config's {@code server}. */
final class ServerReader {
    private ServerReader() {}

    static ServerConfig read(Yaml.Mapping server, ConfigValues values) {
        server.allowOnly(
                List.of(
                        "host",
                        "port",
                        "url",
                        "auth",
                        "tls",
                        "behind_proxy",
                        "idle_exit",
                        "max_upload",
                        "requests_per_second",
                        "retention",
                        "notebooks",
                        "hook"),
                "'server'");
        String host = server.text("host").orElse(ServerConfig.Listening.LOOPBACK);
        boolean auth = server.flag("auth", false);
        Yaml.Mapping tls = server.mapping("tls").allowOnly(List.of("certificate_file", "key_file"), "'tls'");
        if (server.has("tls") && !(tls.has("certificate_file") && tls.has("key_file"))) {
            throw server.at("tls").error("'tls' needs a 'certificate_file' and its 'key_file', both in PEM");
        }
        boolean proxied = server.flag("behind_proxy", false);
        if (!Address.isLoopback(host) && !auth) {
            throw server.at("host")
                    .error("other machines could reach the server at " + host + ", so it needs 'auth: true'");
        }
        if (!Address.isLoopback(host) && !server.has("tls") && !proxied) {
            throw server.at("host")
                    .error(
                            "tokens would cross the network in the clear; add 'tls', or 'behind_proxy: true' if a proxy in front of the server provides it");
        }
        for (String key : List.of("url", "max_upload", "requests_per_second", "behind_proxy")) {
            if (server.has(key) && !auth) {
                throw server.at(key).error("'" + key + "' is for a server with users; add 'auth: true'");
            }
        }
        if (auth && server.has("idle_exit")) {
            throw server.at("idle_exit").error("a server with users never exits by itself; remove 'idle_exit'");
        }
        return new ServerConfig(
                new ServerConfig.Listening(
                        host,
                        server.parse("port", it -> Quantities.integer(it, 0, 65_535))
                                .orElse(0),
                        auth,
                        tls.text("certificate_file").map(values::path).orElse(null),
                        tls.text("key_file").map(values::path).orElse(null)),
                server.parse("idle_exit", Quantities::seconds)
                        .map(Duration::ofSeconds)
                        .orElse(Duration.ofMinutes(15)),
                server.text("url").orElse(null),
                server.parse("max_upload", Quantities::bytes).orElse(100L << 30),
                server.parse("requests_per_second", it -> Quantities.integer(it, 1, 1_000_000))
                        .orElse(200),
                retention(server.mapping("retention"), new ServerConfig.Retention(null, null)),
                notebooks(server.mapping("notebooks"), proxied),
                server.text("hook").map(values::path).orElse(null));
    }

    private static ServerConfig.Notebooks notebooks(Yaml.Mapping written, boolean proxied) {
        written.allowOnly(List.of("ports", "url", "idle"), "'notebooks'");
        List<Integer> ports = written.parse("ports", text -> {
                    List<Integer> ends = Arrays.stream(text.split("\\.\\.|-", -1))
                            .map(it -> Quantities.integer(it, 1, 65_535))
                            .toList();
                    if (ends.size() != 2 || ends.get(0) > ends.get(1)) {
                        throw SortieException.badInput("'ports' must be a range, such as 9000..9099");
                    }
                    return ends;
                })
                .orElse(List.of(0, 0));
        String url = written.text("url").orElse(null);
        if (url != null && !(url.matches("https?://[^/]*\\{port}[^/]*/?") && written.has("ports"))) {
            throw written.at("url")
                    .error("'url' needs 'ports', and {port} in its host or port, as in https://nb{port}.example.org");
        }
        if (proxied && url == null && written.has("ports")) {
            throw written.at("ports")
                    .error("behind a proxy, notebooks also need the 'url' under which it passes these ports on");
        }
        return new ServerConfig.Notebooks(
                ports.get(0),
                ports.get(1),
                url == null ? null : url.replaceAll("/$", ""),
                ConfigKeys.duration(written, "idle", Duration.ofHours(1)));
    }

    static ServerConfig.Retention retention(Yaml.Mapping written, ServerConfig.Retention otherwise) {
        written.allowOnly(List.of("runs", "undelivered"), "'retention'");
        return new ServerConfig.Retention(
                written.parse("runs", Quantities::seconds)
                        .map(Duration::ofSeconds)
                        .orElse(otherwise.runs()),
                written.parse("undelivered", Quantities::seconds)
                        .map(Duration::ofSeconds)
                        .orElse(otherwise.undelivered()));
    }
}
