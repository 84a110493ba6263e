package dev.sortie.e2e.notebooks;

import static dev.sortie.kit.Harness.unchecked;
import static dev.sortie.kit.Harness.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.client.SavedLogin;
import dev.sortie.e2e.support.TeamServer;
import dev.sortie.files.Home;
import dev.sortie.kit.Harness;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.api.Notebook;
import dev.sortie.model.api.Pass;
import dev.sortie.model.api.Token;
import dev.sortie.model.api.User;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.net.http.WebSocketHandshakeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Who reaches a notebook on a team server, and for how long. A small web server stands in for Jupyter. */
class NotebookAccessIT {
    @RegisterExtension
    static final TeamServer server = new TeamServer();

    private static final User MEMBER = new User("nan", false, Map.of("vision", User.Role.MEMBER));

    private HttpClient http;
    private Token token;
    private Notebook notebook;

    @BeforeEach
    void startNotebook() throws Exception {
        var trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        try (InputStream in = Files.newInputStream(server.keys.resolve("cert.pem"))) {
            trusted.setCertificateEntry(
                    "server", CertificateFactory.getInstance("X.509").generateCertificate(in));
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        var tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(tls)
                .build();
        server.sortie.api().admin().putUser(MEMBER);
        token = newToken();
        notebook = Json.read(
                server.sortie
                        .runFrom(
                                loggedIn(),
                                "notebook",
                                "--json",
                                "--",
                                "ENDED=" + server.sortie.shared + "/ended exec python3 "
                                        + Harness.ROOT.resolve("e2e/src/test/resources/echo-service.py"))
                        .ok()
                        .out(),
                Notebook.class);
    }

    @Test
    void revokingATokenEndsWhatWasOpenedWithItOrItsSessions() {
        Token other = newToken();
        var untouched = new Tab(other.secret());
        var fromCommandLine = new Tab(token.secret());
        var fromBrowser = new Tab(signIn(token.secret(), null));

        server.sortie.run("admin", "token", "rm", token.id()).ok();

        fromCommandLine.assertEnded();
        fromBrowser.assertEnded();
        untouched.assertOpen();
        until(() -> server.sortie.lines("ended").size() == 2);
    }

    @Test
    void losingTheRoleOrTheAccountEndsAccess() {
        for (Map<String, User.Role> teams :
                List.of(Map.of("vision", User.Role.VIEWER), Map.of("speech", User.Role.MEMBER))) {
            var tab = new Tab(token.secret());
            server.sortie.api().admin().putUser(new User(MEMBER.name(), false, teams));
            tab.assertEnded();
            assertThat(server.api(token.secret()).notebooks())
                    .allMatch(it -> it.ports().get(0).url() == null);
            server.sortie.api().admin().putUser(MEMBER);
        }
        var tab = new Tab(token.secret());
        server.sortie.run("admin", "user", "rm", MEMBER.name()).ok();
        server.sortie.api().admin().putUser(MEMBER);
        tab.assertEnded();
    }

    @Test
    void theNextPersonOnABrowserGetsNothingOfTheLast() throws IOException {
        String first = signIn(token.secret(), null);
        var before = new Tab(first);
        var elsewhere = new Tab(signIn(token.secret(), null));
        var fromCommandLine = new Tab(token.secret());
        String renewed = signIn(token.secret(), first);
        before.assertOpen();

        assertThat(server.status(renewed, "DELETE", "/api/v1/sessions")).isEqualTo(200);
        before.assertEnded();
        fromCommandLine.assertEnded();
        elsewhere.assertOpen();

        String forgotten = signIn(token.secret(), null);
        var leftOpen = new Tab(forgotten);
        signIn(server.token("val"), forgotten);
        leftOpen.assertEnded();

        var beforeLogout = new Tab(token.secret());
        assertThat(server.sortie.runFrom(loggedIn(), "logout").ok().err()).isEmpty();
        beforeLogout.assertEnded();
    }

    @Test
    void aDownloadFromTheApiEndsWithTheTokenToo() throws IOException {
        // More than the sockets between the two can hold.
        byte[] large = new byte[32 << 20];
        Files.write(server.sortie.folder.resolve("large"), large);
        server.sortie.runFrom(loggedIn(), "data", "add", "large", "large").ok();
        try (InputStream download = stream(api(token.secret(), "/files/" + Hash.of(large)))) {
            assertThat(download.read()).isZero();
            server.sortie.run("admin", "token", "rm", token.id()).ok();
            assertThatThrownBy(download::readAllBytes).isInstanceOf(IOException.class);
        }
    }

    @Test
    void requestsAndMessagesPassWholeAndWithoutSortiesKeys() {
        var tab = new Tab(token.secret());
        JsonNode seen = Json.read(
                send(tab.request("/a%2Fb//c%25?x=%20&y").header("Cookie", "own=1; sortie_1=other"))
                        .body(),
                JsonNode.class);
        assertThat(seen.get("path").asText()).isEqualTo("/a%2Fb//c%25?x=%20&y");
        assertThat(seen.at("/headers/Cookie").asText()).isEqualTo("own=1");
        assertThat(seen.at("/headers/Host").asText()).isEqualTo(tab.link.getAuthority());
        assertThat(send(HttpRequest.newBuilder(tab.link)).body())
                .contains("\"path\": \"/\"")
                .doesNotContain("sortie_key");
        assertThat(send(tab.request("/absent")).statusCode()).isEqualTo(404);
        assertThatThrownBy(() -> stream(tab.request("/cut")).readAllBytes()).hasRootCauseInstanceOf(IOException.class);

        String large = new Random(1)
                .ints(700_000, 'a', 0x3B1)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        assertThat(send(tab.request("/").POST(HttpRequest.BodyPublishers.ofString(large, UTF_8)))
                        .body()
                        .equals(large))
                .isTrue();
        tab.assertEchoes(large);
        assertThat(tab.connect("/socket?slowly").getSubprotocol()).isEqualTo("second");
        assertThatThrownBy(() -> tab.connect("/absent"))
                .cause()
                .isInstanceOfSatisfying(
                        WebSocketHandshakeException.class,
                        it -> assertThat(it.getResponse().statusCode()).isEqualTo(404));
        tab.socket.sendClose(4001, "done").join();
        assertThat(tab.ended).succeedsWithin(Harness.TIMEOUT).isEqualTo(4001);
    }

    private static Token newToken() {
        return server.sortie.api().admin().createToken(MEMBER.name(), "");
    }

    private Path loggedIn() throws IOException {
        Path home = server.sortie.newHome();
        new SavedLogin(server.url, token.secret(), Files.readString(server.keys.resolve("cert.pem")))
                .save(new Home(home));
        return home;
    }

    /** As the web interface does, on a browser that may have a session already. */
    private String signIn(String with, String previous) {
        return Json.read(
                        send(api(with, "/sessions")
                                        .POST(HttpRequest.BodyPublishers.ofString(
                                                previous == null ? "" : Json.write(new Pass(previous)))))
                                .body(),
                        Pass.class)
                .secret();
    }

    private static HttpRequest.Builder api(String with, String path) {
        return HttpRequest.newBuilder(URI.create(server.url + "/api/v1" + path))
                .header("Authorization", "Bearer " + with);
    }

    private HttpResponse<String> send(HttpRequest.Builder request) {
        return unchecked(
                () -> http.send(request.timeout(Harness.TIMEOUT).build(), HttpResponse.BodyHandlers.ofString()));
    }

    private InputStream stream(HttpRequest.Builder request) {
        return unchecked(() -> http.send(request.build(), HttpResponse.BodyHandlers.ofInputStream()))
                .body();
    }

    /** A page that has followed the address given to a sign-in, and holds a WebSocket and an endless reply open. */
    private final class Tab implements WebSocket.Listener {
        final URI link;
        final String cookie;
        final WebSocket socket;
        final InputStream endless;
        final List<String> heard = new CopyOnWriteArrayList<>();
        final CompletableFuture<Integer> ended = new CompletableFuture<>();

        Tab(String signIn) {
            link = URI.create(server.api(signIn)
                    .notebook(notebook.id().text())
                    .ports()
                    .get(0)
                    .url());
            String set = send(HttpRequest.newBuilder(link).header("Accept", "text/html"))
                    .headers()
                    .firstValue("Set-Cookie")
                    .orElseThrow();
            assertThat(set).contains("HttpOnly", "Secure");
            cookie = set.split(";")[0];
            socket = connect("/socket");
            endless = stream(request("/stream"));
            assertOpen();
        }

        HttpRequest.Builder request(String path) {
            return HttpRequest.newBuilder(URI.create("https://" + link.getAuthority() + path))
                    .header("Cookie", cookie);
        }

        WebSocket connect(String path) {
            return http.newWebSocketBuilder()
                    .header("Cookie", cookie)
                    .subprotocols("first", "second")
                    .buildAsync(URI.create("wss://" + link.getAuthority() + path), this)
                    .join();
        }

        void assertEchoes(String text) {
            heard.clear();
            socket.sendText(text, true).join();
            until(() -> String.join("", heard).equals(text));
        }

        void assertOpen() {
            assertEchoes("hello");
            assertThat(unchecked(() -> endless.readNBytes(endless.available() + 5)))
                    .isNotEmpty();
            assertThat(send(request("/")).statusCode()).isEqualTo(200);
        }

        void assertEnded() {
            assertThat(ended).succeedsWithin(Harness.TIMEOUT);
            assertThat(CompletableFuture.runAsync(
                            () -> unchecked(() -> endless.transferTo(OutputStream.nullOutputStream()))))
                    .failsWithin(Harness.TIMEOUT)
                    .withThrowableOfType(ExecutionException.class);
            assertThat(send(request("/")).statusCode()).isEqualTo(403);
            assertThat(send(HttpRequest.newBuilder(link)).statusCode()).isEqualTo(403);
            assertThatThrownBy(() -> connect("/socket")).hasCauseInstanceOf(WebSocketHandshakeException.class);
        }

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
            heard.add(text.toString());
            from.request(1);
            return null;
        }

        @Override
        public CompletionStage<?> onClose(WebSocket from, int status, String reason) {
            ended.complete(status);
            return null;
        }

        @Override
        public void onError(WebSocket from, Throwable error) {
            ended.complete(-1);
        }
    }
}
