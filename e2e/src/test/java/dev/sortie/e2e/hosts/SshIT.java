package dev.sortie.e2e.hosts;

import static dev.sortie.kit.Harness.lab;
import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import dev.sortie.model.Value;
import dev.sortie.model.api.AttemptState;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.api.TaskView;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Logins, quarantine, outages and staging, against real OpenSSH servers. */
@Tag("testbed")
class SshIT {
    @RegisterExtension
    static final Harness sortie = new Harness(() -> lab("tb-one, tb-two", "cpus: 1")).holding("tb-extra");

    private static String[] onLab(String... arguments) {
        return Stream.concat(Stream.of("--pool", "lab", "--env", "SHARED=" + sortie.shared), Arrays.stream(arguments))
                .toArray(String[]::new);
    }

    private static String say(String command) {
        return sortie.run("run", "--pool", "lab", "--", command).ok().out();
    }

    /** A pool whose hosts can't be reached while the shared folder has a file "down-HOST". */
    private static void configureOutages(String more) throws IOException {
        Path config = Files.writeString(
                sortie.shared.resolve("ssh_config"),
                "Match exec \"test -e " + sortie.shared + "/down-%n\"\n  ProxyCommand false\nMatch all\nInclude "
                        + testbed("TESTBED_SSH_CONFIG") + "\n");
        sortie.configure(
                lab("tb-one, tb-two", "cpus: 1, " + more).replace(testbed("TESTBED_SSH_CONFIG"), config.toString()));
    }

    private static String direct(String port, String more) throws IOException {
        Path config = Files.writeString(
                sortie.shared.resolve("ssh_config"),
                "UserKnownHostsFile " + sortie.shared + "/known\nIdentitiesOnly yes\nIdentityFile /nonexistent\n");
        return "pools:\n  lab: {type: ssh, hosts: [127.0.0.1], ssh_config: " + config + ", port: " + testbed(port)
                + ", " + more + "}\n";
    }

    private static void knowHostKeys() throws IOException {
        Files.copy(Path.of(testbed("TESTBED_SSH_KNOWN_HOSTS")), sortie.shared.resolve("known"));
    }

    @Test
    void tasksGetTheLoginEnvironmentAndWhatTheLoginCommandAdds() {
        sortie.environment.put("ONLY_HERE", "leak");
        sortie.configure(lab(
                "tb-one", "pin_cpus: true, login_command: 'export ADDED=yes; greet() { echo hi; }; export -f greet'"));
        assertThat(
                        say(
                                "echo $(hostname) $USER ${ONLY_HERE-none} $ADDED $(greet) $(grep Cpus_allowed_list /proc/self/status)"))
                .isEqualTo("tb-one tbuser none yes hi Cpus_allowed_list: 0\n");
        assertThat(sortie.run("run", "--pool", "lab", "--in-place", "--", "true")
                        .exits(2)
                        .err())
                .contains("shared_fs");
    }

    @Test
    void anInlineKeyLogsIn() throws IOException {
        knowHostKeys();
        sortie.configure(direct(
                "TESTBED_SSH_PORT_TWO",
                "user: tbuser, key: "
                        + Value.string(Files.readString(Path.of(testbed("TESTBED_SSH_KEY"))))
                                .toJson()));
        assertThat(say("hostname")).isEqualTo("tb-two\n");
    }

    @Test
    void aPasswordAndAOneTimeCodeAreGivenOnce() throws IOException {
        knowHostKeys();
        Path secret = Files.writeString(sortie.shared.resolve("password"), testbed("TESTBED_SSH_PASSWORD") + "\r\n");
        sortie.configure(direct(
                "TESTBED_SSH_PORT_EXTRA",
                "user: tbsecure, password: {file: " + secret + "}, totp_secret: "
                        + testbed("TESTBED_SSH_TOTP").toLowerCase(Locale.ROOT)));
        String connection = say("ps -o pid,args -u $UID | grep 'sshd[-a-z]*: tbsecure' | grep -v grep | cut -c1-8");
        sortie.killServer();
        assertThat(say("ps -o pid,args -u $UID | grep 'sshd[-a-z]*: tbsecure' | grep -v grep | cut -c1-8"))
                .hasLineCount(1)
                .isEqualTo(connection);
        assertThat(Files.readString(sortie.home.resolve("server.log"))).doesNotContain(testbed("TESTBED_SSH_PASSWORD"));
    }

    @Test
    void checkAsksInTheTerminalAndTheServerUsesThatConnection() throws IOException {
        sortie.configure(direct("TESTBED_SSH_PORT_EXTRA", "user: tbsecure"));
        assertThat(sortie.run("check", "lab").exits(1).out())
                .contains("FAILED login", "Host key verification failed", "-> run this check in a terminal");
        RunId run = sortie.submit("--pool", "lab", "--", "hostname");
        assertThat(sortie.run("why").ok().out()).contains("can't log in", "sortie check lab");
        String code = Harness.system(
                "python3 -c 'import base64,hmac,struct,sys,time; m=hmac.digest(base64.b32decode(sys.argv[1]+\"======\"),struct.pack(\">Q\",int(time.time())//30),\"sha1\");"
                        + " print(\"%06d\"%((struct.unpack_from(\">I\",m,m[-1]&15)[0]&0x7fffffff)%10**6))' "
                        + testbed("TESTBED_SSH_TOTP"));
        assertThat(sortie.start(Harness.inTerminal("yes", testbed("TESTBED_SSH_PASSWORD"), code), "check", "lab")
                        .done()
                        .ok()
                        .out())
                .contains("ok     login", "ok     work folder", "ok     disk");
        assertThat(sortie.run("wait", run.text()).ok().out()).isEqualTo("tb-extra\n");
    }

    @Test
    void unfitHostsAreQuarantinedWithTheirReasonAndSpendNoRetries() {
        sortie.configure(lab(
                "{host: tb-one, work_dir: /proc/none}, {host: tb-noisy, min_free_disk: 900TB, gpus: [3], containers: {runtime: docker}}, tb-two",
                "cpus: 1"));
        assertThat(sortie.run("check", "lab").exits(1).out())
                .contains(
                        "FAILED work folder",
                        "set 'work_dir'",
                        "FAILED disk",
                        "nvidia-smi does not list 3",
                        "FAILED containers");
        assertThat(sortie.run("pools").ok().out())
                .containsPattern("tb-one .*work folder can't be used")
                .containsPattern("tb-noisy .*is full");
        RunView run = sortie.finish(0, onLab("--matrix", "i=1..4", "--", "true"));
        assertThat(sortie.api().tasks(run.id(), TaskQuery.ALL))
                .extracting(TaskView::node)
                .containsOnly("tb-two");
    }

    @Test
    void gpusAreDiscoveredAndOneThatOthersUseIsPassedOver() throws IOException {
        Disk.setMode(Files.writeString(sortie.shared.resolve("nvidia-smi"), """
                #!/bin/sh
                [ "$1" = -L ] || exec printf 'GPU-aa, 40960, 512\\nGPU-bb, 40960, 40000\\n'
                printf 'GPU 0: NVIDIA A100 (UUID: GPU-aa)\\nGPU 1: NVIDIA A100 (UUID: GPU-bb)\\n'
                """), 0755);
        sortie.configure(lab("tb-one", "login_command: 'PATH=" + sortie.shared + ":$PATH'"));
        assertThat(sortie.run("pools").ok().out()).containsPattern("tb-one +0 +NVIDIA A100 +512 MB of 40 GB +free");
        sortie.experiment(
                "steps: {s: {pool: lab, resources: {gpus: 1, gpu_memory: 20GB}, run: printenv CUDA_VISIBLE_DEVICES}}");
        assertThat(sortie.run("run").ok().out()).isEqualTo("1\n");
    }

    @Test
    void whileGcIsSlowARunBeginsAndARetryOfWhatItRemovesWaits() throws IOException {
        Disk.setMode(Files.writeString(sortie.shared.resolve("ssh"), """
                #!/bin/bash
                exec /usr/bin/ssh "${@/#exec bash/PATH=${0%/*}:\\$PATH exec bash}"
                """), 0755);
        Disk.setMode(Files.writeString(sortie.shared.resolve("rm"), """
                #!/bin/bash
                SHARED=${0%%/*}
                if [[ -d $2/marked && $2 == */failed/* ]]; then echo >> $SHARED/removing; %s; fi
                exec /bin/rm "$@"
                """.formatted(Harness.gate("removed"))), 0755);
        sortie.run("server", "stop").ok();
        sortie.environment.put("PATH", sortie.shared + ":" + System.getenv("PATH"));
        sortie.configure(lab("tb-one", "cpus: 1"));
        RunId failed = sortie.finish(1, onLab("--", "mkdir marked; test -e $SHARED/removed"))
                .id();
        var gc = CompletableFuture.runAsync(
                () -> until(() -> sortie.api().gc(null).workspaces() > 0
                        && !sortie.lines("removing").isEmpty()));
        until(() -> !sortie.lines("removing").isEmpty());
        var retry = CompletableFuture.runAsync(() -> sortie.api().retry(failed), work -> new Thread(work).start());

        sortie.submit(onLab("--", "touch own; echo >> $SHARED/begun; " + Harness.gate("go") + "; test -e own"));
        until(() -> !sortie.lines("begun").isEmpty());
        assertThat(retry).isNotDone();
        sortie.open("removed");
        gc.join();
        retry.join();
        sortie.open("go");
        sortie.run("wait").ok();
        sortie.run("wait", failed.text()).ok();
        sortie.run("server", "stop").ok();
    }

    @Test
    void hostsAreAddedDrainedAndEnabledWhileARunGoesOn() {
        sortie.configure(lab("tb-one", "cpus: 1"));
        RunId run = sortie.submit(onLab(
                "--matrix", "i=1..4", "--", "hostname >> $SHARED/$i; until test -e $SHARED/go$i; do sleep 0.05; done"));
        until(() -> !sortie.lines("1").isEmpty());
        sortie.configure(lab("{host: tb-one, drain: true}, tb-two", "cpus: 1"));
        until(() -> !sortie.lines("2").isEmpty());
        sortie.open("go1");
        until(() -> sortie.counts(run).succeeded() == 1);
        // If the first task was quick, the third is next on tb-two's slot until that has stalled.
        until(() -> sortie.run("why", "last", "main.3").ok().out().contains("tb-one can't be used (it is drained)"));
        sortie.configure(lab("tb-one, tb-two", "cpus: 1"));
        until(() -> !sortie.lines("3").isEmpty());
        Stream.of("go2", "go3", "go4").forEach(sortie::open);
        sortie.run("wait").ok();
        assertThat(Stream.of("1", "2", "3").flatMap(it -> sortie.lines(it).stream()))
                .containsExactly("tb-one", "tb-two", "tb-one");
    }

    @Test
    void cuttingTheConnectionAndKillingTheServerLoseNothing() {
        sortie.write("input", "x".repeat(100_000));
        RunId run = sortie.submit(
                onLab(
                        "--out",
                        "out",
                        "--matrix",
                        "i=1..400",
                        "--output",
                        "o",
                        "--",
                        "echo $i >> $SHARED/ledger; until test -e $SHARED/upto$((i / 100)); do sleep 0.05; done; echo $i $(wc -c < input) | tee o"));
        for (int round = 0; round < 4; round++) {
            int reached = 100 * round + 20;
            sortie.open("upto" + round);
            until(() -> sortie.lines("ledger").size() >= reached);
            sortie.cutConnections();
            if (round % 2 == 1) {
                sortie.killServer();
                sortie.run("ps").ok();
            }
        }
        sortie.open("upto4");
        sortie.run("wait").ok();
        assertThat(sortie.lines("ledger")).hasSize(400).doesNotHaveDuplicates();
        IntStream.rangeClosed(1, 400)
                .forEach(i -> assertThat(sortie.folder.resolve("out/main/" + i + "/o"))
                        .hasContent(i + " 100000"));
        assertThat(sortie.api().tasks(run, TaskQuery.ALL).stream()
                        .map(TaskView::node)
                        .distinct())
                .containsExactlyInAnyOrder("tb-one", "tb-two");
    }

    @Test
    void aHostSilentForTooLongLosesItsTaskWhichIsKilledWhenItReturns() throws IOException {
        configureOutages("lost_after: 3s");
        String time = Harness.longSleep();
        RunId run = sortie.submit(onLab(
                "--out", "out", "--output", "o", "--", "hostname > o; test $(hostname) = tb-two || sleep " + time));
        until(() ->
                Harness.processesWith(time).size() == 1 && sortie.counts(run).running() == 1);
        sortie.open("down-tb-one");
        sortie.cutConnections();
        sortie.run("wait").ok();
        assertThat(sortie.folder.resolve("out/main/o")).hasContent("tb-two");
        assertThat(Harness.processesWith(time)).hasSize(1);
        assertThat(sortie.run("pools").ok().out()).containsPattern("tb-one .*can't log in");
        Files.delete(sortie.shared.resolve("down-tb-one"));
        until(() -> sortie.api().task(run, "main").attempts().get(0).endedAt() != null);
        assertThat(sortie.api().task(run, "main").attempts().get(0).state()).isEqualTo(AttemptState.LOST);
        assertThat(Harness.processesWith(time)).isEmpty();
        until(() -> sortie.api().pools().get(0).nodes().get(0).closed() == null);
    }

    @Test
    void withASharedDiskTasksRunInPlaceAndNothingIsSent() {
        sortie.configure(lab("tb-extra", "user: root, key_file: " + testbed("TESTBED_SSH_KEY") + ", shared_fs: true"));
        sortie.write("in", "input");
        sortie.experiment(
                "pool: lab\nsteps:\n  a: {workspace: in-place, run: hostname > here}\n  b: {run: pwd | cat - in > o, outputs: o}");
        sortie.finish(0);
        assertThat(sortie.folder.resolve("here")).hasContent("tb-extra");
        assertThat(sortie.folder.resolve("out/b/o"))
                .content()
                .startsWith(sortie.home.resolve("work").toString())
                .endsWith("input");
        sortie.configure(lab("tb-one", "shared_fs: true, work_dir: " + sortie.shared));
        assertThat(sortie.run("check", "lab").exits(1).out()).contains("can't write to SORTIE_HOME");
    }

    @Test
    @Tag("long")
    void largeAndManyFilesStageInASmallHeapAndOnlyOnce() throws IOException {
        sortie.run("server", "stop").ok();
        sortie.environment.put("SORTIE_JAVA_OPTS", "-Xmx256m");
        String work = "work_dir: " + sortie.shared + "/node";
        sortie.configure(lab("tb-one", work));
        try (var big = new RandomAccessFile(sortie.write("big", "").toFile(), "rw")) {
            big.setLength(2L << 30);
        }
        IntStream.range(0, 20_000).forEach(i -> sortie.write("many/" + i % 50 + "/" + i, "file " + i + "\n"));
        String[] command = {
            "run",
            "--pool",
            "lab",
            "--files",
            "big",
            "--files",
            "many",
            "--",
            "wc -c < big; cat many/*/* | sort -u | wc -l"
        };
        String cache = "cd " + sortie.shared + "/node/*/*/cache; find . -type f -printf '%i %T@ %p\\n' | sort";
        assertThat(sortie.run(command).ok().out()).isEqualTo("2147483648\n20000\n");
        String first = Harness.system(cache);
        sortie.run("server", "stop").ok();
        Harness.Done again = sortie.run(command).ok();
        assertThat(again.out()).isEqualTo("2147483648\n20000\n");
        assertThat(Harness.system(cache).equals(first) && first.lines().count() == 20_001)
                .as("the node's files are the ones first sent")
                .isTrue();
        assertThat(again.err()).doesNotContain("sending files");

        sortie.configure(lab("tb-one", work + ", cache_limit: 1MB"));
        sortie.run("run", "--pool", "lab", "--files", "many/1", "--", "true").ok();
        assertThat(Harness.system(cache + " | grep -c 2147483648 || true")).isEqualTo("0");
        until(() -> Harness.system("ls -d " + sortie.shared + "/node/*/*/{work/*/*,incoming} 2>/dev/null || true")
                .isEmpty());
    }
}
