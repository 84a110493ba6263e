package dev.sortie.e2e.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.SortieClient;
import dev.sortie.files.Home;
import dev.sortie.kit.Harness;
import dev.sortie.model.api.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.net.ssl.HttpsURLConnection;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A server with users, over TLS. Each user has a home of their own, as on another machine. */
public final class TeamServer implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    private final Map<String, Path> homes = new HashMap<>();
    private final Map<String, String> tokens = new HashMap<>();
    private final HttpServer files =
            Harness.unchecked(() -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));

    public final int port = Harness.freePort();
    public final String url = "https://localhost:" + port;
    public final Harness sortie = new Harness(() -> config(""));
    /** Holds cert.pem, key.pem, and a folder "data" that the team "vision" may mount. */
    public final Path keys = sortie.newHome();

    public String config(String server) {
        return """
                server: {auth: true, port: %d, url: "%s", tls: {certificate_file: %3$s/cert.pem, key_file: %3$s/key.pem}, %4$s}
                pools:
                  local: {cpus: 4, gpus: [0], grace: 1s}
                  boxed: {type: local, containers: {runtime: docker, required: true}}
                teams:
                  vision: {weight: 3, secrets: {WANDB_KEY: vision-only}, allow: [%3$s/data], registries: {private: {host: "registry.invalid:5000"}}}
                  speech: {storages: {corpus: {url: "http://127.0.0.1:%5$d/corpus"}}}
                """.formatted(port, url, keys, server, filesPort());
    }

    /** Makes cert.pem and key.pem for localhost and far.test. */
    public static void certify(Path folder) {
        Harness.system(
                "cd " + folder
                        + " && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost,DNS:far.test");
    }

    @Override
    public void beforeAll(ExtensionContext context) throws IOException {
        certify(keys);
        Files.writeString(Files.createDirectory(keys.resolve("data")).resolve("x"), "mounted\n");
        files.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 5);
            exchange.getResponseBody().write("words".getBytes(UTF_8));
            exchange.close();
        });
        files.start();
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        sortie.afterEach(context);
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        files.stop(0);
        sortie.afterAll(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        sortie.beforeEach(context);
        if (tokens.isEmpty()) {
            keep(
                    "ann",
                    sortie.run("admin", "user", "add", "ann", "--team", "vision")
                            .ok()
                            .out()
                            .strip());
            add("bob", Map.of("speech", User.Role.MEMBER));
            add("vic", Map.of("vision", User.Role.VIEWER));
            add("val", Map.of("vision", User.Role.MEMBER));
            add("duo", Map.of("vision", User.Role.MEMBER, "speech", User.Role.MEMBER));
        }
    }

    private void add(String user, Map<String, User.Role> teams) throws IOException {
        sortie.api().admin().putUser(new User(user, false, teams));
        keep(user, sortie.api().admin().createToken(user, "").secret());
    }

    private void keep(String user, String token) throws IOException {
        tokens.put(user, token);
        homes.put(user, sortie.newHome());
        login(user).save(new Home(home(user)));
    }

    /** Where the storage of the team "speech" is served. */
    public int filesPort() {
        return files.getAddress().getPort();
    }

    public String token(String user) {
        return tokens.get(user);
    }

    public Path home(String user) {
        return homes.get(user);
    }

    /** A new home, from which a user is logged in through a line to {@link #port}. */
    public Path through(FlakyTcpProxy line, String user) throws IOException {
        Path home = sortie.newHome();
        new SavedLogin(
                        "https://localhost:" + line.port(),
                        token(user),
                        login(user).authority())
                .save(new Home(home));
        return home;
    }

    private SavedLogin login(String userOrToken) {
        return new SavedLogin(
                url,
                tokens.getOrDefault(userOrToken, userOrToken),
                Harness.unchecked(() -> Files.readString(keys.resolve("cert.pem"))));
    }

    public SortieClient api(String userOrToken) {
        return new SortieClient(login(userOrToken)::endpoint);
    }

    public Harness.Done as(String user, String... arguments) {
        return sortie.runFrom(home(user), arguments);
    }

    public int status(String token, String method, String path) throws IOException {
        var request = (HttpsURLConnection) URI.create(url).resolve(path).toURL().openConnection();
        request.setSSLSocketFactory(login("ann").endpoint().trust());
        request.setRequestMethod(method);
        request.setRequestProperty("Accept", "*/*");
        request.setRequestProperty("Authorization", "Bearer " + token);
        return request.getResponseCode();
    }
}
