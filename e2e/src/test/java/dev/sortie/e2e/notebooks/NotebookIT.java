package dev.sortie.e2e.notebooks;

import static dev.sortie.kit.Harness.lab;
import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.e2e.batch.SlurmIT;
import dev.sortie.kit.Harness;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Notebook;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Real JupyterLab over SSH, and plainer services on this machine, in Docker and in a Slurm job. */
@Tag("testbed")
class NotebookIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** A browser that has followed a notebook's address. */
    private record Tab(String origin, String cookie) {
        static Tab open(String url) {
            HttpResponse<String> reply =
                    send(HttpRequest.newBuilder(URI.create(url)).header("Accept", "text/html"));
            assertThat(reply.headers().firstValue("Location")).hasValue("/");
            return new Tab(
                    url.replaceFirst("/\\?.*", ""),
                    reply.headers().firstValue("Set-Cookie").orElseThrow().split(";")[0]);
        }

        HttpRequest.Builder request(String path) {
            return HttpRequest.newBuilder(URI.create(origin + path))
                    .header("Cookie", cookie)
                    .header("Referer", origin + "/lab");
        }

        String get(String path) {
            return send(request(path)).body();
        }
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) {
        return Harness.unchecked(
                () -> HTTP.send(request.timeout(Harness.TIMEOUT).build(), HttpResponse.BodyHandlers.ofString()));
    }

    private static final class Kernel implements WebSocket.Listener {
        final List<String> heard = new CopyOnWriteArrayList<>();
        final WebSocket socket;

        Kernel(Tab tab, String id) {
            socket = HTTP.newWebSocketBuilder()
                    .header("Cookie", tab.cookie())
                    .header("Origin", tab.origin())
                    .buildAsync(
                            URI.create(tab.origin().replace("http", "ws") + "/api/kernels/" + id + "/channels"), this)
                    .join();
        }

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
            heard.add(text.toString());
            from.request(1);
            return null;
        }

        void run(String code, String prints) {
            socket.sendText(
                            Json.write(Map.of(
                                    "channel",
                                    "shell",
                                    "metadata",
                                    Map.of(),
                                    "parent_header",
                                    Map.of(),
                                    "header",
                                    Map.of(
                                            "msg_id",
                                            UUID.randomUUID().toString(),
                                            "msg_type",
                                            "execute_request",
                                            "session",
                                            "s",
                                            "username",
                                            "",
                                            "version",
                                            "5.3"),
                                    "content",
                                    Map.of("code", code, "silent", false))),
                            true)
                    .join();
            until(() -> String.join("", heard).contains(prints));
        }
    }

    private static Notebook start(String... arguments) {
        return Json.read(
                sortie.run(Stream.concat(Stream.of("notebook", "--json"), Arrays.stream(arguments))
                                .toArray(String[]::new))
                        .ok()
                        .out(),
                Notebook.class);
    }

    private static Notebook now(Notebook notebook) {
        return sortie.api().notebook(notebook.id().text());
    }

    @Test
    void jupyterRunsACellSurvivesARestartAndIsReclaimedWhenOnlyAForgottenTabIsLeft() throws IOException {
        sortie.configure(lab("tb-one", "gpus: [0]") + "server: {notebooks: {idle: 30s}}\n");
        sortie.write("set/x", "forty");
        sortie.run("data", "add", "set", "set").ok();
        Notebook notebook = start(
                "--pool",
                "lab",
                "--gpus",
                "1",
                "--dataset",
                "set",
                "--idle",
                "12s",
                "--setup",
                "PATH=" + testbed("TESTBED_JUPYTER") + ":$PATH");
        Tab tab = Tab.open(notebook.ports().get(0).url());
        String id = Json.read(
                        send(tab.request("/api/kernels")
                                        .header("Origin", tab.origin())
                                        .POST(HttpRequest.BodyPublishers.noBody()))
                                .body(),
                        JsonNode.class)
                .get("id")
                .asText();
        // The cell keeps the kernel busy, with no traffic, until the gate opens.
        new Kernel(tab, id).run("""
                import os, time
                kept = 6 * 7; open('saved', 'w').write('mine')
                print(open(os.environ['DATASET_DIR'] + '/x').read() + '-two on', os.environ['CUDA_VISIBLE_DEVICES'], flush=True)
                while not os.path.exists('%s/go'): time.sleep(0.1)
                """.formatted(sortie.shared), "forty-two on 0");
        assertThat(tab.get("/lab")).contains("JupyterLab");
        assertThat(tab.origin()).isNotEqualTo(sortie.address().server().url());
        assertThat(send(HttpRequest.newBuilder(URI.create(tab.origin() + "/api/kernels")))
                        .statusCode())
                .isEqualTo(403);
        assertThat(send(tab.request("/api/kernels").header("Origin", "http://localhost:1"))
                        .statusCode())
                .isEqualTo(403);

        sortie.killServer();
        RunId waiting = sortie.submit("--pool", "lab", "--gpus", "1", "--", "true");
        until(() -> now(notebook).state() == Notebook.State.RUNNING);
        await().during(Duration.ofSeconds(11))
                .atMost(Duration.ofSeconds(20))
                .pollInterval(Duration.ofMillis(500))
                .until(() -> now(notebook).state() == Notebook.State.RUNNING);
        sortie.open("go");
        var kernel = new Kernel(tab, id);
        kernel.run("print('still', kept)", "still 42");

        var states = new LinkedHashSet<Notebook.State>();
        until(() -> {
            Notebook seen = now(notebook);
            states.add(seen.state());
            if (seen.state() == Notebook.State.RUNNING) {
                assertThat(tab.get("/api/kernels")).contains(id);
                kernel.socket.sendPing(ByteBuffer.allocate(1)).join();
            }
            return seen.state() == Notebook.State.STOPPED;
        });
        assertThat(states).containsExactly(Notebook.State.RUNNING, Notebook.State.IDLE, Notebook.State.STOPPED);
        sortie.run("wait", waiting.text()).ok();
        assertThat(sortie.run("ps").ok().out()).contains("it was stopped for being idle");
        assertThat(sortie.run("run", "--code", "persistent://lab", "--", "cat saved")
                        .ok()
                        .out())
                .isEqualTo("mine");
    }

    @Test
    void twoServicesThatAskForOnePortEachGetTheirOwn() throws IOException {
        assertThat(sortie.run("notebook", "--setup", "PATH=/nowhere").exits(1).out())
                .contains("jupyter-lab is not on the PATH");
        String port = Integer.toString(Harness.freePort());
        List<Tab> tabs = Stream.of("one", "two")
                .map(name -> start(
                        "--port",
                        port,
                        "--",
                        "mkdir -p " + name + "; echo " + name + " > " + name + "/name; exec python3 -m http.server -d "
                                + name + " -b $SORTIE_HOST $SORTIE_PORT"))
                .map(it -> Tab.open(it.ports().get(0).url()))
                .toList();
        assertThat(tabs).extracting(it -> it.get("/name")).containsExactly("one\n", "two\n");
        assertThat(new Tab(tabs.get(1).origin(), tabs.get(0).cookie()).get("/name"))
                .contains("someone's notebook");
        assertThat(sortie.home.resolve("users/owner/two/name")).exists();
    }

    @Test
    void aContainerHasItsFolderItsDatasetAndItsOwnPorts() {
        sortie.hold("tb-docker");
        sortie.configure(lab("tb-docker", "containers: {runtime: docker}"));
        sortie.write("set/x", "data");
        sortie.run("data", "add", "set", "set").ok();
        Notebook service = start(
                "--pool",
                "lab",
                "--image",
                testbed("TESTBED_IMAGE"),
                "--dataset",
                "set",
                "--port",
                "8080",
                "--port",
                "6006",
                "--",
                "touch $DATASET_DIR/y 2> said || pwd >> said; httpd -p 6006 -h /dataset; httpd -f -p $SORTIE_PORT");
        assertThat(service.ports())
                .extracting(it -> Tab.open(it.url()).get(it.number() == 6006 ? "/x" : "/said"))
                .containsExactly("touch: /dataset/y: Read-only file system\n/workspace\n", "data");
    }

    @Test
    void aServiceInASlurmJobIsReachedThroughTheLoginNode() {
        sortie.hold("tb-slurm");
        sortie.configure(SlurmIT.CLUSTER.config());
        sortie.write("set/x", "data");
        sortie.run("data", "add", "set", "set").ok();
        Notebook service = start(
                "--pool",
                "c",
                "--dataset",
                "set",
                "--",
                "exec python3 -m http.server -d $DATASET_DIR -b $SORTIE_HOST $SORTIE_PORT");
        assertThat(Tab.open(service.ports().get(0).url()).get("/x")).isEqualTo("data");
        sortie.run("cancel", service.id().text()).ok();
        until(() -> SlurmIT.CLUSTER.run("squeue -h").isEmpty());
    }
}
