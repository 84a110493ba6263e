package dev.sortie.cli;

import static dev.sortie.cli.Sortie.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.sortie.client.CatalogueClient;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.SortieClient;
import dev.sortie.client.flow.Experiment;
import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.files.snapshot.Parcel;
import dev.sortie.files.snapshot.Snapshot;
import dev.sortie.files.snapshot.Snapshots;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Dataset;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.Notebook;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.Token;
import dev.sortie.model.api.Uploaded;
import dev.sortie.model.api.User;
import dev.sortie.model.plan.Plan;
import dev.sortie.spec.ExperimentReader;
import dev.sortie.spec.RunOptions;
import dev.sortie.spec.config.ConfigReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.HttpsURLConnection;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A server with users, over TLS. Each user has a home of their own, as on another machine. */
class TeamServerIT {
    private static final Map<String, Path> HOMES = new HashMap<>();
    private static final Map<String, String> TOKENS = new HashMap<>();
    private static final int PORT = Sortie.freePort();
    private static final String URL = "https://localhost:" + PORT;

    @TempDir
    static Path keys;

    @RegisterExtension
    static final Sortie sortie = new Sortie(() -> config(""));

    private static String config(String server) {
        return """
                server: {auth: true, port: %d, url: "%s", tls: {certificate_file: %3$s/cert.pem, key_file: %3$s/key.pem}, %4$s}
                pools:
                  local: {cpus: 4, gpus: [0], grace: 1s}
                  boxed: {type: local, containers: {runtime: docker, required: true}}
                teams:
                  vision: {weight: 3, secrets: {WANDB_KEY: vision-only}, allow: [%3$s/data], registries: {private: {host: "registry.invalid:5000"}}}
                  speech: {storages: {corpus: {url: "http://127.0.0.1:%5$d/corpus"}}}
                """.formatted(PORT, URL, keys, server, FILES.getAddress().getPort());
    }

    private static final HttpServer FILES =
            Sortie.unchecked(() -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));

    @BeforeAll
    static void prepare() {
        Sortie.system(
                "cd " + keys
                        + " && mkdir data && echo mounted > data/x && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost");
        FILES.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 5);
            exchange.getResponseBody().write("words".getBytes(UTF_8));
            exchange.close();
        });
        FILES.start();
    }

    @AfterAll
    static void stopFiles() {
        FILES.stop(0);
    }

    @BeforeEach
    void addUsers() throws IOException {
        if (TOKENS.isEmpty()) {
            TOKENS.put(
                    "ann",
                    sortie.run("admin", "user", "add", "ann", "--team", "vision")
                            .ok()
                            .out()
                            .strip());
            Map.of(
                            "bob",
                            Map.of("speech", User.Role.MEMBER),
                            "vic",
                            Map.of("vision", User.Role.VIEWER),
                            "val",
                            Map.of("vision", User.Role.MEMBER),
                            "duo",
                            Map.of("vision", User.Role.MEMBER, "speech", User.Role.MEMBER))
                    .forEach((name, teams) -> TOKENS.put(
                            name,
                            sortie.api()
                                    .admin()
                                    .createToken(
                                            sortie.api()
                                                    .admin()
                                                    .putUser(new User(name, false, teams))
                                                    .name(),
                                            "")
                                    .secret()));
            for (String name : TOKENS.keySet()) {
                HOMES.put(name, sortie.newHome());
                login(name).save(new Home(HOMES.get(name)));
            }
        }
    }

    private static SavedLogin login(String user) {
        return new SavedLogin(
                URL,
                TOKENS.getOrDefault(user, user),
                Sortie.unchecked(() -> Files.readString(keys.resolve("cert.pem"))));
    }

    private static SortieClient api(String user) {
        return new SortieClient(login(user)::endpoint);
    }

    private Sortie.Done as(String user, String... arguments) {
        return sortie.runFrom(HOMES.get(user), arguments);
    }

    private static int status(String token, String method, String path) throws IOException {
        var request = (HttpsURLConnection) URI.create(URL).resolve(path).toURL().openConnection();
        request.setSSLSocketFactory(login("ann").endpoint().trust());
        request.setRequestMethod(method);
        request.setRequestProperty("Accept", "*/*");
        request.setRequestProperty("Authorization", "Bearer " + token);
        return request.getResponseCode();
    }

    @Test
    void aMemberLogsInRunsAndGetsTheirOutputsButNoOtherTeamsResults() throws IOException {
        Path home = sortie.newHome();
        List<String> typing = List.of(
                "env", "SORTIE_HOME=" + home, "TOKEN=" + TOKENS.get("ann"), "sh", "-c", "echo $TOKEN | \"$@\"", "sh");
        assertThat(sortie.start(typing, "login", URL).done().exits(3).err()).contains("is not trusted", "--ca");
        assertThat(sortie.start(typing, "login", URL, "--ca", keys + "/cert.pem")
                        .done()
                        .ok()
                        .out())
                .contains("as ann: vision");
        assertThat(Stat.of(home.resolve("login.json")).orElseThrow().permissions())
                .isEqualTo(0600);

        sortie.write("cases/a/in", "private");
        sortie.environment.putAll(Map.of("OF_THE_LAPTOP", "leaked"));
        sortie.experiment(
                "steps: {s: {folders: cases/*, secrets: [WANDB_KEY], run: 'echo $WANDB_KEY; echo $(cat in) $OF_THE_LAPTOP ${#WANDB_KEY} > out', outputs: [out]}}");
        RunView first = Json.read(as("ann", "run", "--json").ok().out(), RunView.class);
        assertThat(first.undelivered()).isZero();
        assertThat(sortie.folder.resolve("cases/a/out")).hasContent("private 11");
        assertThat(Path.of(first.out(), "results.csv")).exists();
        assertThat(as("vic", "logs", first.id().text()).ok().out()).isEqualTo("***********\n");
        assertThat(as("val", "run").ok().err()).contains("1 cached");
        assertThat(as("bob", "run").exits(2).err()).contains("the secret WANDB_KEY has no value");
        sortie.environment.put("WANDB_KEY", "his-own-key");
        assertThat(as("bob", "run").ok().err()).contains("1 succeeded");
        assertThat(api("bob").runs(0)).allMatch(it -> it.team().equals("speech"));
        assertThat(sortie.run("admin", "usage", "--csv", "--by", "team,user")
                        .ok()
                        .out())
                .startsWith("team,user,gpu_hours,cpu_hours\n")
                .contains("vision,ann,", "speech,bob,0.000000,");
        assertThat(api("bob").admin().usage(Instant.EPOCH, Instant.now()))
                .allMatch(it -> it.team().equals("speech"));
        assertThat(sortie.run("admin", "audit").ok().out())
                .containsPattern("ann +submit run +" + first.id())
                .containsPattern("owner +create token");
        assertThat(Sortie.system("cat " + sortie.home + "/{sortie.db*,server.log} | grep -ac "
                        + TOKENS.get("ann").substring(7) + " || true"))
                .isEqualTo("0");
    }

    @Test
    void aProgramThatAwaitsItsRunFindsTheOutputsInItsOwnFolder() {
        var experiment = new Experiment("awaited", sortie.folder).pools("local");
        experiment.add("s").run("echo 7 > out").outputs("out");
        RunId id = dev.sortie.client.flow.Sortie.connect(new Home(HOMES.get("ann")))
                .submit(experiment)
                .await()
                .id();
        RunView ended = api("ann").run(id.text());
        assertThat(ended.undelivered()).isZero();
        assertThat(Sortie.system("find " + ended.out() + " -name out -exec cat {} +"))
                .isEqualTo("7");
    }

    @Test
    void everyRouteRefusesStrangersViewersOtherTeamsAndOtherTasks() throws IOException {
        sortie.write("private", "only for vision");
        sortie.experiment("steps: {s: {matrix: {i: 1..2}, resources: {gpus: 0.5}, run: 'echo $SORTIE_TASK_TOKEN > "
                + sortie.shared + "/token$i; echo $SORTIE_TASK_TOKEN; sleep 600'}}");
        String run = as("ann", "run", "-d").ok().out().strip();
        until(() -> sortie.lines("token1").size() + sortie.lines("token2").size() == 2
                && sortie.counts(new RunId(run)).running() == 2);
        Hash file = Hash.of("only for vision".getBytes(UTF_8));
        CatalogueClient ann = api("ann").catalogue();
        Uploaded sent = ann.upload(Snapshots.of(sortie.folder.resolve("private"), new Home(HOMES.get("ann"))));
        ann.addDataset("private", new Dataset.Addition("here", sent, null, false, null, Map.of()));
        ann.addModel(new Model.Addition(null, sent, null, Map.of("alias", "private")));
        RunId fetch = ann.addDataset(
                        "web", new Dataset.Addition("http://127.0.0.1:1/x", null, null, false, null, Map.of()))
                .operation()
                .id();
        Notebook notebook = Json.read(
                as("ann", "notebook", "--json", "--", "exec python3 -m http.server -b $SORTIE_HOST $SORTIE_PORT")
                        .ok()
                        .out(),
                Notebook.class);
        Set<String> open = Set.of("GET /healthz", "GET /readyz", "GET /api/v1/openapi.json");
        Set<String> anyUser = Set.of(
                "GET /server",
                "GET /me",
                "GET /pools",
                "GET /usage",
                "GET /runs",
                "GET /datasets",
                "GET /models",
                "GET /operations",
                "GET /notebooks",
                "GET /nodes",
                "GET /shares",
                "POST /tickets",
                "POST /sessions",
                "DELETE /sessions",
                "GET /pools/{pool}/images");

        Set<String> ownTask = Set.of("GET /runs/{run}/tasks/{task}", "GET /runs/{run}/tasks/{task}/log");
        // The task may beat, but its step has no heartbeat.
        String beat = "POST /runs/{run}/tasks/{task}/beat";
        Set<String> submitting = Set.of(
                "POST /runs/{run}/files/missing",
                "POST /runs/{run}/files",
                "POST /runs/{run}/fetch",
                "POST /runs/{run}/preview",
                "PUT /runs/{run}",
                "PUT /notebooks/{run}",
                "POST /runs/{run}/archive",
                "POST /runs/{run}/form",
                "POST /runs/{run}/nmt-wizard",
                "POST /runs/{run}/launch",
                "POST /datasets/{dataset}",
                "POST /models",
                "POST /models/import",
                "POST /models/refresh",
                "POST /pools/{pool}/images");
        var walked = new ArrayList<String>();
        for (var path : Json.MAPPER
                .readTree(URI.create(sortie.address().server().url() + "/api/v1/openapi.json")
                        .toURL()
                        .openStream())
                .get("paths")
                .properties()) {
            for (String method : path.getValue()
                    .propertyStream()
                    .map(it -> it.getKey().toUpperCase(Locale.ROOT))
                    .toList()) {
                String route = method + " " + path.getKey().replace("/api/v1", "");
                String address = path.getKey()
                        .replace("{run}", run)
                        .replace("{task}", "s.1")
                        .replace("{hash}", file.hex())
                        .replace("{pool}", "local")
                        .replace("{user}", "ann")
                        .replace("{token}", "x")
                        .replace("{node}", "x")
                        .replace("/tickets", "/tickets?for=x")
                        .replace("/search", "/search?text=x")
                        .replace("{dataset}", "private")
                        .replace("{model}", "private")
                        .replace("{operation}", fetch.text())
                        .replace("/notebooks/" + run, "/notebooks/" + notebook.id());
                walked.add(route);
                if (open.contains(method + " " + path.getKey())) {
                    assertThat(status("", method, address)).as(route).isEqualTo(200);
                    continue;
                }
                boolean ofTheRun = route.matches(".*\\{(run|hash|dataset|model|operation)}.*");
                assertThat(status("sortie_wrong", method, address))
                        .as("a stranger: " + route)
                        .isEqualTo(401);
                assertThat(status(TOKENS.get("vic"), method, address))
                        .as("a viewer: " + route)
                        .isEqualTo(anyUser.contains(route) || (ofTheRun && method.equals("GET")) ? 200 : 403);
                assertThat(status(sortie.lines("token1").get(0), method, address))
                        .as("the task: " + route)
                        .isEqualTo(ownTask.contains(route) ? 200 : route.equals(beat) ? 409 : 403);
                assertThat(status(sortie.lines("token2").get(0), method, address))
                        .as("another task: " + route)
                        .isEqualTo(403);
                if (!submitting.contains(route)) {
                    assertThat(status(TOKENS.get("bob"), method, address))
                            .as("another team: " + route)
                            .isEqualTo(anyUser.contains(route) ? 200 : ofTheRun ? 404 : 403);
                }
            }
        }
        assertThat(walked).hasSizeGreaterThan(30).containsAll(submitting).containsAll(anyUser);
        assertThat(List.of(
                        api("bob").catalogue().datasets(),
                        api("bob").catalogue().models(),
                        api("bob").catalogue().operations(),
                        api("bob").notebooks()))
                .allMatch(List::isEmpty);
        assertThat(ann.operation(fetch).failure()).contains("reaches only its storages");
        assertThatThrownBy(() -> api("bob")
                        .catalogue()
                        .addDataset("stolen", new Dataset.Addition("here", sent, null, false, null, Map.of())))
                .hasMessageContaining("not all files");
        assertThat(as("bob", "run", "--pool", "local", "--dataset", "private", "--", "true")
                        .exits(2)
                        .err())
                .contains("there is no dataset");
        assertThat(as("duo", "run", "--team", "speech", "--pool", "local", "--dataset", "private", "--", "true")
                        .exits(2)
                        .err())
                .as("one's other team")
                .contains("there is no dataset");
        assertThat(api("val").notebook(notebook.id().text()).ports().get(0).url())
                .isNull();
        assertThat(status("", "GET", notebook.ports().get(0).url())).isEqualTo(200);
        assertThat(status(
                        TOKENS.get("val"), "GET", notebook.ports().get(0).url().replaceAll("\\?.*", "")))
                .isEqualTo(403);
        assertThat(Json.write(api("bob").pools())).contains("team vision").doesNotContain(run);
        assertThat(new String(
                        api("vic").log(new RunId(run), new TaskId("s", 1), 0, 0).bytes(), UTF_8))
                .matches("\\*+\n");

        // To know a hash, or a run's id, gets another team nothing through a submission either.
        byte[] list = Json.bytes(new Tree(List.of(new Tree.Entry("stolen", file, 15, 0644))));
        sortie.experiment("steps: {s: {run: cat stolen}}");
        Plan plan = ExperimentReader.read(
                        sortie.folder, RunOptions.plain(new RunId("steal-aaaaaa"), Instant.now(), null))
                .plan()
                .withSnapshot(Map.of("files:s", Hash.of(list)), Map.of());
        var nobodyElse = new SortieClient.Submitter(Map.of(), null, List.of());
        assertThatThrownBy(() -> api("bob")
                        .submit(
                                new RunId("steal-aaaaaa"),
                                new Snapshot(plan, new Parcel(Map.of(), Map.of(Hash.of(list), list))),
                                nobodyElse))
                .hasMessageContaining("not all files");
        var empty = new Snapshot(plan.withSnapshot(Map.of(), Map.of()), new Parcel(Map.of(), Map.of()));
        assertThatThrownBy(() -> api("bob").submit(new RunId(run), empty, nobodyElse))
                .hasMessageContaining("another run already has the id");
        assertThatThrownBy(() -> api("bob")
                        .submit(
                                new RunId("wait-aaaaaa"),
                                empty,
                                new SortieClient.Submitter(Map.of(), null, List.of(new RunId(run)))))
                .hasMessageContaining("there is no run");

        assertThatThrownBy(() -> api("val").retry(new RunId(run)))
                .hasMessageContaining("only the member who submitted");
        as("val", "cancel", run).ok();
        assertThat(status(sortie.lines("token1").get(0), "GET", "/api/v1/runs/" + run + "/tasks/s.1"))
                .isEqualTo(401);
    }

    @Test
    void pathsAddressesAndImagesNeedTheAdminsPermission() {
        Map.of(
                        "inputs: {d: {source: " + sortie.home + ", mount: true}}",
                        "'allow'",
                        "inputs: {d: {source: " + keys + "/data/../key.pem, mount: true}}",
                        "'allow'",
                        "workspace: in-place",
                        "'allow'",
                        "inputs: {d: 'git+file://" + keys + "'}",
                        "only its storages",
                        "inputs: {d: 'http://127.0.0.1:" + FILES.getAddress().getPort() + "/corpus/a'}",
                        "only its storages",
                        "pool: boxed",
                        "runs only containers")
                .forEach((key, refusal) -> {
                    sortie.experiment("steps: {s: {run: 'true', " + key + "}}");
                    assertThat(as("ann", "run").exits(2).err()).contains(refusal);
                });
        assertThat(as("bob", "run", "--image", "registry.invalid:5000/a", "--", "true")
                        .exits(2)
                        .err())
                .contains("belongs to another team");
        sortie.experiment("steps: {s: {run: cat d/x c, inputs: {d: {source: " + keys
                + "/data, mount: true}, c: 'storage://corpus/a'}}}");
        assertThat(as("duo", "run").exits(2).err()).contains("--team", "speech, vision");
        assertThat(as("duo", "run", "--team", "vision").ok().out()).isEqualTo("mounted\nwords");
    }

    @Test
    void aRunWaitsForAnotherAndItsPriorityCanChange() {
        String first = as("ann", "run", "-d", "--", "until test -e " + sortie.shared + "/go; do sleep 0.05; done")
                .ok()
                .out()
                .strip();
        String second = as("ann", "run", "-d", "--after", "last", "--", "true")
                .ok()
                .out()
                .strip();
        as("ann", "priority", second, "-3").ok();
        sortie.killServer();
        sortie.run("server", "start").ok();
        assertThat(as("ann", "why").ok().out()).contains("waits for the run " + first);
        sortie.open("go");
        as("ann", "wait").ok();
    }

    @Test
    void limitsRevocationRetentionAndMetrics() throws IOException {
        sortie.configure(config("max_upload: 1KB, retention: {runs: 1s}"));
        sortie.write("big", "x".repeat(3_000_000));
        assertThat(as("ann", "run", "--", "true").exits(2).err()).contains("limit of 1 KB");

        Files.delete(sortie.folder.resolve("big"));
        RunId kept = new RunId(as("ann", "run", "-d", "--output", "o", "--", "touch o")
                .ok()
                .out()
                .strip());
        RunId gone = new RunId(as("ann", "run", "-d", "--after", kept.text(), "--", "true")
                .ok()
                .out()
                .strip());
        until(() -> api("ann").runs(0).stream().noneMatch(it -> it.id().equals(gone)));
        assertThat(api("ann").run(kept.text()).undelivered()).isOne();

        Token token = sortie.api().admin().createToken("bob", "laptop");
        assertThat(api(token.secret()).me().name()).isEqualTo("bob");
        sortie.run("admin", "token", "rm", token.id()).ok();
        assertThatThrownBy(() -> api(token.secret()).me()).hasMessageContaining("revoked");
        assertThat(Sortie.system("curl -fsS -H 'Authorization: Bearer "
                        + sortie.address().token() + "' "
                        + sortie.address().server().url() + "/metrics"))
                .contains(
                        "sortie_pool_gpus{pool=\"local\"} 1.0",
                        "sortie_cpu_seconds_total{pool=\"local\",team=\"vision\"}",
                        "sortie_http_replies_total{status=\"401\"}");

        sortie.configure(config("requests_per_second: 1"));
        until(() -> status(TOKENS.get("vic"), "GET", "/api/v1/me") == 429);
        assertThat(api("vic").me().name()).isEqualTo("vic");
    }

    @Test
    void beyondLoopbackItNeedsUsersAndTlsAndWithUsersHasNoLocalPool() throws IOException {
        Path home = sortie.newHome();
        for (var refusal : Map.of("host: 0.0.0.0", "needs 'auth: true'", "host: 0.0.0.0, auth: true", "add 'tls'")
                .entrySet()) {
            Files.writeString(home.resolve("config.yaml"), "server: {" + refusal.getKey() + "}");
            assertThat(sortie.start(List.of("env", "SORTIE_HOME=" + home), "server")
                            .done()
                            .exits(2)
                            .err())
                    .contains(refusal.getValue());
        }
        Files.writeString(home.resolve("config.yaml"), "server: {auth: true}");
        assertThat(ConfigReader.read(new Home(home)).pools()).isEmpty();
    }
}
