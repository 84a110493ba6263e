package dev.sortie.e2e.storages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.sortie.kit.Harness;
import dev.sortie.model.Hash;
import dev.sortie.model.api.RunView;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Inputs from HTTP and git, and publishing over HTTP, against a server of the test's own. */
class HttpInputsIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    private final Map<String, byte[]> files = new ConcurrentHashMap<>();
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final AtomicBoolean takesUploads = new AtomicBoolean(true);
    private HttpServer server;
    private String url;

    @BeforeEach
    void serve() throws IOException {
        server = HttpServer.create(new java.net.InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
        url = "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    /** Under /flaky, a reply that starts at the beginning breaks off halfway. Under /private, a token is needed. */
    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            String range = exchange.getRequestHeaders().getFirst("Range");
            requests.add(exchange.getRequestMethod() + " " + path + (range == null ? "" : " " + range));
            byte[] body = exchange.getRequestBody().readAllBytes();
            byte[] file = files.get(path);
            if (path.startsWith("/private")
                    && !"Bearer sesame".equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
                exchange.sendResponseHeaders(403, -1);
            } else if (exchange.getRequestMethod().equals("PUT")) {
                files.putAll(takesUploads.get() ? Map.of(path, body) : Map.of());
                exchange.sendResponseHeaders(takesUploads.get() ? 201 : 503, -1);
            } else if (file == null) {
                exchange.sendResponseHeaders(404, -1);
            } else {
                int from = range == null ? 0 : Integer.parseInt(range.replaceAll("\\D", ""));
                exchange.getResponseHeaders().set("ETag", Hash.of(file).hex());
                exchange.sendResponseHeaders(from == 0 ? 200 : 206, file.length - from);
                exchange.getResponseBody()
                        .write(
                                file,
                                from,
                                from == 0 && path.startsWith("/flaky") ? file.length / 2 : file.length - from);
                exchange.getResponseBody().flush();
            }
        }
    }

    private Harness.Done fetch(String input, String command) {
        sortie.experiment("steps:\n  s:\n    inputs: {x: " + input + "}\n    run: " + command);
        return sortie.run("run");
    }

    @Test
    void aBrokenDownloadResumesAndIsHeldToItsChecksum() {
        byte[] content = new byte[300_000];
        new Random(1).nextBytes(content);
        files.put("/flaky/a", content);
        Hash hash = Hash.of(content);
        assertThat(fetch("{source: '" + url + "/flaky/a', sha256: '" + "0".repeat(64) + "'}", "'true'")
                        .exits(2)
                        .err())
                .contains("its SHA-256 is " + hash);
        assertThat(requests).contains("GET /flaky/a bytes=150000-");
        requests.clear();
        assertThat(fetch("'" + url + "/flaky/a'", "sha256sum < x").ok().out()).startsWith(hash.hex());
        assertThat(requests).as("only its version is asked for again").hasSize(1);
        assertThat(fetch("'" + url + "/absent'", "'true'").exits(2).err()).contains("/absent", "404");
        fetch("{source: '" + url + "/absent', optional: true}", "test ! -e x").ok();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tar -czf ../a d                                       |
            truncate -s 9M h; echo x >>h; tar -SHpax -cf ../a h d |
            python3 -m zipfile -c ../a d                          |
            tar -cPf ../a ../in/d/f                               | leads outside its folder
            tar -cPf ../a "$PWD/d/f"                              | leads outside its folder
            ln -s ../../etc d/out; tar -cf ../a d                 | leads outside it
            ln -s .. d/up; ln -s d/up/.. out; tar -cf ../a d out  | leads outside it
            ln -s d l; tar -cf ../a d l l/f                       | is a file or a link
            cp d/f ../a                                           | is not a zip
            """)
    void anArchiveIsUnpackedButNeverOutsideItsFolder(String pack, String refusal) throws IOException {
        Harness.system("cd " + sortie.shared + "; mkdir -p in/d; cd in; echo inside > d/f; " + pack);
        files.put("/a", Files.readAllBytes(sortie.shared.resolve("a")));
        Harness.Done done = fetch("{source: '" + url + "/a', extract: true}", "cat x/d/f");
        assertThat(refusal == null ? done.ok().out() : done.exits(2).err())
                .contains(refusal == null ? "inside" : refusal);
    }

    @Test
    void aStoragesTokenFetchesAndPublishesAndAnOutageOnlyDelays() {
        files.put("/private/in", "data".getBytes(UTF_8));
        assertThat(fetch("'" + url + "/private/in'", "'true'").exits(2).err()).contains("403");
        sortie.configure(Harness.CONFIG + "storages: {web: {url: '" + url + "/private', token: sesame}}");
        sortie.experiment(
                "steps: {s: {inputs: ['storage://web/in'], run: 'cp in \"o #1\"', outputs: 'o #1', publish: 'storage://web/out'}}");
        takesUploads.set(false);
        RunView run = sortie.finish(1);
        assertThat(run.problems())
                .singleElement()
                .asString()
                .contains("publishing to storage://web/out failed", "503")
                .doesNotContain("sesame");
        takesUploads.set(true);
        Harness.until(() -> sortie.api().run("last").undelivered() == 0);
        assertThat(files.get("/private/out/" + run.id() + "/s/o #1"))
                .asString(UTF_8)
                .isEqualTo("data");
    }

    @Test
    void gitGivesABranchTagOrCommitAndTheRunRecordsIt() {
        String first = Harness.system(
                "cd " + sortie.shared
                        + "; git init -q -b main repo; cd repo; commit() { echo $1 > f; git add f; git -c user.name=test -c user.email=test@example.invalid commit -qm $1; };"
                        + " commit one; git tag v1; git rev-parse HEAD; commit two; git checkout -qb topic/x; commit three; git checkout -q main");
        String repo = "git+file://" + sortie.shared + "/repo";
        sortie.experiment(
                "steps: {s: {inputs: {a: '%1$s', b: '%1$s#topic/x', c: '%1$s#v1', d: '%1$s#%2$s'}, run: 'cat ?/f; test ! -e a/.git'}}"
                        .formatted(repo, first.substring(0, 8)));
        assertThat(sortie.run("run").ok().out()).isEqualTo("two\nthree\none\none\n");
        assertThat(sortie.run("show").ok().out()).contains(repo + "#v1 was taken at " + first);
        assertThat(fetch("'" + repo + "#absent'", "'true'").exits(2).err()).contains("absent");
    }
}
