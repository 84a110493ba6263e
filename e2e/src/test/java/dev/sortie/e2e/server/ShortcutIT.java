package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Stat;
import dev.sortie.kit.Harness;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ShortcutIT {
    /** What Java says when it starts with this variable set. */
    private static final String JAVA_STARTED = "Picked up JAVA_TOOL_OPTIONS";

    private static final InetAddress LOOPBACK =
            Harness.unchecked(() -> InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));

    @RegisterExtension
    static final Harness sortie = new Harness();

    @BeforeEach
    void startServer() {
        sortie.environment.put("SORTIE_JAVA_OPTS", "-Xmx800m");
        sortie.run("server", "start").ok();
        sortie.environment.put("JAVA_TOOL_OPTIONS", "-Dany=1");
    }

    @Test
    void aRunStartsNoJavaAndHasItsCallersFolderVariablesAndExitCode() {
        String text = "é \\n %s 'a'\nb";
        sortie.environment.put("TEXT", text);
        sortie.write("in", "1");
        Harness.Done done = launch(
                        "run",
                        "--name",
                        "here",
                        "--out",
                        "out",
                        "--matrix",
                        "i=1..2",
                        "--output",
                        "o",
                        "--",
                        "printf %s \"$TEXT\" | tee o; test $i = $(cat in)")
                .done()
                .exits(1);
        assertThat(done.err()).contains("1 succeeded, 1 failed").doesNotContain(JAVA_STARTED);
        assertThat(sortie.folder.resolve("out/main/1/o")).usingCharset(UTF_8).hasContent(text);
        Harness.Done shown = launch("show", "here", "main.2").done().ok();
        assertThat(shown.err()).isEmpty();
        assertThat(shown.out())
                .contains("$TEXT")
                .isEqualTo(sortie.run("show", "here", "main.2").out());
    }

    @Test
    void resultsAndLogsStartNoJavaUnlessTheyAreLong() throws IOException {
        launch("run", "--matrix", "n=2,100000", "--", "seq $n; printf '\\0\\377\\\\n'; echo loss=$n >>$SORTIE_METRICS")
                .done()
                .ok();

        Harness.Done table = launch("results", "--sort", "loss", "--desc", "--limit", "1")
                .done()
                .ok();
        assertThat(table.out()).contains("main.2").doesNotContain("main.1");
        assertThat(table.err()).isEmpty();

        Harness.Done report = sortie.start(
                        List.of("sh", "-c", "umask 007; exec \"$@\"", "sh"), "results", "--html", "r.html")
                .done()
                .ok();
        assertThat(report.out() + report.err()).isEqualTo("Wrote r.html\n");
        assertThat(Stat.of(sortie.folder.resolve("r.html")).orElseThrow().permissions())
                .isEqualTo(0660);

        Harness.Done bytes = sortie.start(List.of("sh", "-c", "\"$@\" | od -An -tx1", "sh"), "logs", "last", "main.1")
                .done()
                .ok();
        assertThat(bytes.out() + bytes.err()).isEqualToIgnoringWhitespace("31 0a 32 0a 00 ff 5c 6e");

        Harness.Done whole = sortie.start(List.of("sh", "-c", "\"$@\" | wc -l", "sh"), "logs", "last", "main.2")
                .done()
                .ok();
        assertThat(whole.out().strip()).isEqualTo("100000");
        assertThat(whole.err()).contains(JAVA_STARTED);
    }

    @Test
    void aRunHasItsCallersUmaskAndNotTheServers() throws IOException {
        Harness.Done done = sortie.start(
                        List.of("sh", "-c", "umask 007; exec \"$@\"", "sh"),
                        "run",
                        "--out",
                        "out",
                        "--matrix",
                        "i=1..2",
                        "--output",
                        "o",
                        "--",
                        "touch o")
                .done()
                .ok();
        assertThat(done.err()).doesNotContain(JAVA_STARTED);
        assertThat(Stat.of(sortie.folder.resolve("out/main/1")).orElseThrow().permissions())
                .isEqualTo(0770);
        assertThat(Stat.of(sortie.folder.resolve("out/main/1/o")).orElseThrow().permissions())
                .isEqualTo(0660);
    }

    @Test
    void whatIsHandedOverIsSubmittedOnceAndSaidOnce() {
        Harness.Done one =
                launch("run", "--", "echo once | tee -a $SHARED/ledger").done().ok();
        assertThat(one.out()).isEqualTo("once\n");
        assertThat(one.err()).contains(JAVA_STARTED).containsOnlyOnce("Run echo-");
        assertThat(sortie.lines("ledger")).hasSize(1);
        assertThat(launch("run", "--matrix", "i=1..2", "--gpus", "3", "--", "true")
                        .done()
                        .exits(2)
                        .err())
                .containsOnlyOnce("sortie: ");
    }

    @Test
    void anInterruptDetaches() {
        Harness.Started run = follow(List.of("setsid", "env", "--default-signal"));
        Harness.system("kill -INT -- -" + run.process().pid());
        assertThat(run.done().exits(130).err())
                .contains("Detached", "sortie wait echo-")
                .doesNotContain(JAVA_STARTED);
        sortie.open("go");
        sortie.run("wait").ok();
    }

    @Test
    void theCommandOutlivesAKilledServer() {
        Harness.Started run = follow(List.of());
        long server = sortie.address().server().pid();
        ProcessHandle.of(server).orElseThrow().destroyForcibly();
        sortie.open("go");
        assertThat(run.done().ok().err()).contains("3 succeeded", JAVA_STARTED);
        assertThat(sortie.lines("ledger")).containsExactlyInAnyOrder("1", "2", "3");
    }

    @Test
    void aServerThatIsStoppedUnderACommandStaysStopped() {
        Harness.Started run = follow(List.of());
        sortie.run("server", "stop").ok();
        run.done().exits(3);
        assertThat(sortie.home.resolve("server.json")).doesNotExist();
        sortie.open("go");
    }

    @Test
    void eachSideHasToKnowItsPassword() throws Exception {
        Path door = sortie.home.resolve("tmp/shortcut");
        String line = Files.readString(door);
        String port = line.split(" ", -1)[2];
        try (var stranger = new Socket(LOOPBACK, Integer.parseInt(port))) {
            stranger.getOutputStream().write("guess\0".getBytes(UTF_8));
            assertThat(stranger.getInputStream().readAllBytes()).isEmpty();
        }
        sortie.environment.put("TEXT", "private");
        try (var impostor = new ServerSocket(0, 1, LOOPBACK)) {
            impostor.setSoTimeout((int) Harness.TIMEOUT.toMillis());
            Files.writeString(door, line.replace(" " + port + " ", " " + impostor.getLocalPort() + " "));
            Harness.Started command = launch("ps");
            try (Socket caller = impostor.accept()) {
                caller.getOutputStream().write("guess\n".getBytes(UTF_8));
                assertThat(new String(caller.getInputStream().readAllBytes(), UTF_8))
                        .doesNotContain("private");
            }
            assertThat(command.done().ok().err()).contains(JAVA_STARTED);
        } finally {
            Files.writeString(door, line);
        }
    }

    private static Harness.Started launch(String... arguments) {
        return sortie.start(List.of(), arguments);
    }

    private static Harness.Started follow(List<String> before) {
        Harness.Started run =
                sortie.start(before, "run", "--matrix", "i=1..3", "--", "echo $i >>$SHARED/ledger; " + gate("go"));
        until(() -> sortie.lines("ledger").size() == 2
                && Files.readString(run.err()).contains("Run echo-"));
        return run;
    }
}
