package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.client.Endpoint;
import dev.sortie.client.SortieClient;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ServerIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void commandsThatStartAtOnceShareOneServerAndNoGpu() throws IOException {
        sortie.moveTo(sortie.newHome());
        String task =
                "mkdir $SHARED/gpu$CUDA_VISIBLE_DEVICES; " + gate("go") + "; rmdir $SHARED/gpu$CUDA_VISIBLE_DEVICES";
        List<Harness.Started> commands = IntStream.range(0, 3)
                .mapToObj(i -> sortie.start(List.of(), "run", "-d", "--gpus", "1", "--", task))
                .toList();
        List<String> runs =
                commands.stream().map(it -> it.done().ok().out().strip()).toList();
        until(() -> Disk.list(sortie.shared).size() == 2);
        sortie.open("go");
        runs.forEach(run -> sortie.run("wait", run).ok());
        assertThat(Files.readAllLines(sortie.home.resolve("server.log")))
                .filteredOn(it -> it.contains("Serving"))
                .hasSize(1);
    }

    @Test
    void onlyTheOwningHostOpensAHome() throws IOException {
        sortie.run("run", "--", "true").ok();
        Path owner = sortie.home.resolve("owner");
        Files.move(
                Files.createSymbolicLink(sortie.home.resolve("next"), Path.of("login2")),
                owner,
                StandardCopyOption.ATOMIC_MOVE);
        assertThat(sortie.run("ps").exits(3).err()).contains("belongs to the host login2", "--take-over");
        sortie.run("server").exits(3);
        until(() -> Files.readString(sortie.home.resolve("server.log")).contains("taken over by another host"));
        sortie.run("server", "start", "--take-over").ok();
        assertThat(sortie.run("show").ok().out()).contains("1 succeeded");
    }

    @Test
    void aForegroundServerReplacesABackgroundOneButNotItsOwnKind() {
        RunId run = sortie.submit("--", "echo once >> $SHARED/ran; " + gate("go"));
        until(() -> sortie.counts(run).running() == 1);
        List<String> tuning = serversJavaOptions();
        Harness.Started foreground = sortie.start(List.of(), "server");
        until(() -> !foreground.process().isAlive()
                || new Home(sortie.home)
                        .address()
                        .filter(it -> !it.server().background())
                        .isPresent());
        assertThat(sortie.address().server().pid())
                .isEqualTo(foreground.process().pid());
        assertThat(serversJavaOptions()).contains("-Xms36m").isEqualTo(tuning);
        assertThat(sortie.run("server").exits(2).err()).contains("a server already runs");
        sortie.open("go");
        sortie.run("wait").ok();
        assertThat(sortie.lines("ran")).containsExactly("once");
        sortie.run("server", "stop").ok();
        foreground.done().ok();
    }

    private static List<String> serversJavaOptions() {
        ProcessHandle server = ProcessHandle.of(sortie.address().server().pid()).orElseThrow();
        return Stream.of(server.info().arguments().orElseThrow())
                .filter(it -> it.startsWith("-X"))
                .toList();
    }

    @Test
    void aBackgroundServerExitsWhenIdleButNotWhileATaskRuns() throws IOException {
        sortie.submit("--", "sleep 4; touch $SHARED/ended");
        long pid = sortie.address().server().pid();
        sortie.configure(Harness.CONFIG + "server: {idle_exit: 1s}");
        until(() -> !Files.exists(sortie.home.resolve("server.json")));
        assertThat(sortie.shared.resolve("ended")).exists();
        sortie.run("server", "status").exits(3);
        assertThat(Disk.list(sortie.home.resolve("runner/local/slots"))).isEmpty();
        sortie.configure(Harness.CONFIG);
        assertThat(sortie.run("server", "start", "--json")
                        .ok()
                        .json()
                        .get("pid")
                        .asLong())
                .isNotEqualTo(pid);
    }

    @Test
    void configChangesApplyWithoutLosingWork() {
        RunId run = sortie.submit(
                "--matrix", "i=1..6", "--output", "o", "--", "echo $i >> $SHARED/ran; " + gate("go") + "; pwd > o");
        until(() -> sortie.counts(run).running() == 2);
        sortie.configure("pools:\n  local:\n    cpu: 3\n");
        assertThat(sortie.run("pools").exits(2).err())
                .contains("config.yaml:3: unknown key 'cpu'", "did you mean 'cpus'?");
        sortie.configure("pools: {local: {cpus: 4, work_dir: " + sortie.shared + "/work}}");
        until(() -> sortie.counts(run).running() == 4);
        sortie.run("server", "stop").ok();
        sortie.open("go");
        sortie.run("wait").ok();
        assertThat(sortie.lines("ran")).hasSize(6);
        assertThat(sortie.folder.resolve("sortie-results/" + run + "/main/1/o"))
                .content()
                .startsWith(sortie.home.toString());
        assertThat(sortie.folder.resolve("sortie-results/" + run + "/main/6/o"))
                .content()
                .startsWith(sortie.shared.toString());
    }

    @Test
    void aMillionTasksAndAChattyOneFitInASmallHeap() {
        sortie.run("server", "stop").ok();
        sortie.environment.put("SORTIE_JAVA_OPTS", "-Xmx128m");
        RunId run =
                sortie.submit("--matrix", "a=1..1000", "--matrix", "b=1..1000", "--output", "o", "--", "sleep", "600");
        long pid = sortie.address().server().pid();
        assertThat(sortie.run("ps").ok().out()).containsPattern(run + " +running");
        assertThat(sortie.run("results", "--csv").ok().out())
                .hasLineCount(1_000_001)
                .endsWith("main,main.1000000,ready,1000,1000,,\n");
        sortie.run("cancel", "last").ok();
        assertThat(sortie.run("wait", "--json")
                        .exits(1)
                        .json()
                        .at("/counts/cancelled")
                        .asInt())
                .isEqualTo(1_000_000);

        sortie.submit("--", "head -c 300000000 /dev/zero");
        sortie.run("wait", "--json").ok();
        assertThat(sortie.start(List.of("bash", "-c", "\"$0\" logs | wc -c"))
                        .done()
                        .ok()
                        .out())
                .isEqualTo("300000000\n");
        assertThat(sortie.address().server().pid()).isEqualTo(pid);
    }

    @Test
    void theApiListensOnLoopbackAndWantsItsToken() throws IOException {
        sortie.run("server", "start").ok();
        assertThat(Stat.of(sortie.home.resolve("server.json")).orElseThrow().permissions())
                .isEqualTo(0600);
        URI url = URI.create(sortie.address().server().url());
        assertThat(url.getHost()).isEqualTo("127.0.0.1");
        assertThatThrownBy(() -> new SortieClient(() -> new Endpoint(url, "guess")).runs(0))
                .hasMessageContaining("Authorization");
    }
}
