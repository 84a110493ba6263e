package dev.sortie.server.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.sortie.client.SortieClient;
import dev.sortie.model.RunId;
import dev.sortie.model.Tree;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GitSourceTest {
    /** {@code repo PATH} makes one with a file, and {@code link PARENT PATH CHILD URL} pins the child's head in the parent. */
    private static final String FUNCTIONS = """
            commit() { git -C "$1" -c user.name=a -c user.email=a@example.org commit -qm x; }
            repo() { git init -q "$1"; touch "$1/${1##*/}.py"; git -C "$1" add .; commit "$1"; }
            link() {
              git -C "$1" config -f .gitmodules "submodule.$2.path" "$2"
              git -C "$1" config -f .gitmodules "submodule.$2.url" "$4"
              git -C "$1" update-index --add --cacheinfo "160000,$(git -C "$3" rev-parse HEAD),$2"
              git -C "$1" add .gitmodules; commit "$1"
            }
            """;

    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    private final List<String> asked = new CopyOnWriteArrayList<>();
    private HttpServer web;
    private String url;
    private SortieClient member;

    @BeforeEach
    void serveRepositories() throws IOException {
        web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        web.createContext("/", this::serve);
        web.start();
        url = "http://127.0.0.1:" + web.getAddress().getPort();
        server.configure(TestServer.TEAMS.replace("vision: {}", "vision: {allow: ['git+" + url + "/open']}"));
        member = server.as("ann", "vision");
        git("repo open/app; repo open/lib; repo open/leaf; repo closed/secret");
    }

    @AfterEach
    void stopServing() {
        web.stop(0);
    }

    @Test
    void nestedSubmodulesComeAtTheirPinnedCommits() {
        git("link open/lib leaf open/leaf " + url + "/open/leaf; link open/app 'third party/lib' open/lib ../lib;"
                + "touch open/lib/later.py; git -C open/lib add later.py; commit open/lib");
        for (SortieClient user : List.of(member, server.api())) {
            assertThat(files(user, url + "/open/app"))
                    .containsExactly(
                            ".gitmodules",
                            "app.py",
                            "third party/lib/.gitmodules",
                            "third party/lib/leaf/leaf.py",
                            "third party/lib/lib.py");
        }
    }

    @Test
    void aTeamsSubmoduleIsHeldToAllowAlsoWhenItIsRedirected() {
        for (String address : List.of(
                url + "/closed/secret",
                "../../closed/secret",
                url + "/open/../closed/secret",
                url + "/open/to/closed/secret")) {
            git("link open/app sub closed/secret " + address);
            assertThatThrownBy(() -> files(member, url + "/open/app"))
                    .as(address)
                    .hasMessageContaining("its submodule 'sub'")
                    .hasMessageMatching("(?s).*('allow'|leads out).*");
        }
        assertThat(asked).allMatch(it -> it.startsWith("/open/") && !it.contains(".."));
        assertThat(files(server.api(), url + "/open/app")).contains("sub/secret.py");
    }

    @Test
    void onlyALocalRepositoryOfTheOwnersMayNameLocalOnes() {
        String secret = server.folder + "/closed/secret";
        for (String address : List.of(secret, "file://" + secret)) {
            git("link open/app sub closed/secret " + address);
            for (SortieClient user : List.of(member, server.api())) {
                assertThatThrownBy(() -> files(user, url + "/open/app"))
                        .hasMessageContaining("a path on the server's machine");
            }
            assertThat(files(server.api(), "file://" + server.folder + "/open/app"))
                    .contains("sub/secret.py");
        }
    }

    @Test
    void aSubmoduleThatGitWouldNotUpdateStaysEmpty() {
        git("git -C open/app config -f .gitmodules submodule.sub.update none; link open/app sub open/lib ../gone");
        assertThat(files(member, url + "/open/app")).containsExactly(".gitmodules", "app.py", "sub");
    }

    @Test
    void addressesAreReadAsGitReadsThem() {
        assertThat(new Submodule("p", "git@host:lab/lib.git").address("https://host/a", true))
                .isEqualTo("ssh://git@host/lab/lib.git");
        assertThat(new Submodule("p", "../../other/b").address("git@host:lab/lib.git", false))
                .isEqualTo("git@host:other/b");
        assertThat(new Submodule("p", "./b").address("https://host/a/", true)).isEqualTo("https://host/a/b");
        for (String bad : List.of("", "lib", "ext::program", "-option", "../../other/b", "ssh://host#@other/b")) {
            assertThatThrownBy(() -> new Submodule("p", bad).address("https://host/a", false))
                    .as(bad)
                    .hasMessageContaining("its address");
        }
    }

    private static void git(String script) {
        server.shell(FUNCTIONS + script);
    }

    private static List<String> files(SortieClient user, String address) {
        RunId run = server.experiment("steps: {s: {run: ok, code: 'git+" + address + "'}}")
                .by(user)
                .run()
                .id();
        return server.nodes.started(run).get(0).contents().get().files().entries().stream()
                .map(Tree.Entry::path)
                .toList();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().toString();
            asked.add(path);
            if (path.startsWith("/open/to/")) {
                exchange.getResponseHeaders().add("Location", url + path.substring("/open/to".length()));
                exchange.sendResponseHeaders(302, -1);
                return;
            }
            boolean first = exchange.getRequestMethod().equals("GET");
            Process git = new ProcessBuilder(
                            "git",
                            "upload-pack",
                            "--stateless-rpc",
                            first ? "--advertise-refs" : "--no-strict",
                            server.folder + path.replaceFirst("/(info/refs.*|git-upload-pack)$", ""))
                    .start();
            try (OutputStream in = git.getOutputStream()) {
                exchange.getRequestBody().transferTo(in);
            }
            exchange.getResponseHeaders()
                    .add("Content-Type", "application/x-git-upload-pack-" + (first ? "advertisement" : "result"));
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write((first ? "001e# service=git-upload-pack\n0000" : "").getBytes(UTF_8));
            git.getInputStream().transferTo(exchange.getResponseBody());
        }
    }
}
