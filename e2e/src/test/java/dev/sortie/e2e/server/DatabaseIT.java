package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.system;
import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.client.local.LocalServer;
import dev.sortie.e2e.support.S3;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import dev.sortie.model.api.RunView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Takeovers and outages in mid-run, on a real PostgreSQL and a real S3 server. */
@Tag("testbed")
class DatabaseIT {
    private static final String PASSWORD = "open-sesame";
    private static final int TASKS = 12;

    @RegisterExtension
    static final Harness sortie = new Harness().holding("s3");

    /** Names the test's database, its owner and its bucket. */
    private final String name = "t" + Home.newId();

    private final List<Path> homes = new ArrayList<>();

    @BeforeEach
    void createDatabase() {
        sql("CREATE ROLE %1$s LOGIN PASSWORD '%2$s'; CREATE DATABASE %1$s OWNER %1$s".formatted(name, PASSWORD));
        sortie.environment.put("LAB_PASSWORD", PASSWORD);
    }

    @AfterEach
    void stopServers() throws IOException {
        for (Path home : homes) {
            var server = new LocalServer(new Home(home));
            if (server.find().isPresent()) {
                server.stop(server.find().orElseThrow());
            }
            use(home).cutConnections();
            assertThat(log(home)).doesNotContain(PASSWORD, "ERROR The", "ERROR A request");
        }
        // The next test's default config must not reach a home of this one.
        use(sortie.newHome());
    }

    private static void sql(String statements) {
        system("psql -qv ON_ERROR_STOP=1 <<'END'\n" + statements + "\nEND");
    }

    private static void bed(String script, String verb) {
        system(Harness.ROOT.resolve("testbed/" + script) + " " + verb);
    }

    private static Harness use(Path home) {
        sortie.home = home;
        return sortie;
    }

    private static String log(Path home) throws IOException {
        return Files.exists(home.resolve("server.log")) ? Files.readString(home.resolve("server.log")) : "";
    }

    private String database(String user) {
        return "database: 'postgresql://%s@%s:%s/%s', password: {env: LAB_PASSWORD}, takeover_after: 3s"
                .formatted(user, testbed("PGHOST"), testbed("PGPORT"), name);
    }

    private static String disk() {
        return ", path: " + sortie.shared.resolve("store");
    }

    private String bucket(String prefix) {
        return ", url: 's3://%s/%s', endpoint: '%s', access_key: %s, secret_key: {env: LAB_KEY}"
                .formatted(name, prefix, testbed("AWS_ENDPOINT_URL_S3"), testbed("AWS_ACCESS_KEY_ID"));
    }

    private void makeBucket() {
        sortie.environment.put("LAB_KEY", testbed("AWS_SECRET_ACCESS_KEY"));
        S3.makeBucket(name);
    }

    /** Goes on in a new home. */
    private Path home(String pools, String store) {
        homes.add(sortie.newHome());
        use(homes.get(homes.size() - 1)).configure(pools + "store: {" + store + "}\n");
        return sortie.home;
    }

    private Path standby(String pools, String store) {
        Path home = home(pools, store);
        assertThat(sortie.run("server", "start").ok().out()).contains("stands by while the one of");
        return home;
    }

    private static void awaitLead(Path home) {
        until(() -> use(home).address().server().waiting() == null);
    }

    /** The threads with which a server drives its nodes. */
    private static List<String> nodeThreads(Path home) {
        return system("cat /proc/" + use(home).address().server().pid() + "/task/*/comm 2>/dev/null || true")
                .lines()
                .filter(it -> it.startsWith("node-"))
                .toList();
    }

    /** Tasks 3 and 4 wait for the gate "first", and 7 and 8 for "second". A last step reads what others have made. */
    private static RunId submitSweep(String pool) throws IOException {
        for (String ledger : List.of("ran", "ended")) {
            Disk.publish(sortie.shared.resolve(ledger), 0666, "");
        }
        sortie.experiment("""
                pool: %s
                defaults:
                  env: {SHARED: %s}
                  outputs: [o]
                  run: |
                    echo $i >> $SHARED/ran; echo "task $i"
                    case $i in 3|4) %s;; 7|8) %s;; esac
                    echo $i > o; echo $i >> $SHARED/ended
                steps:
                  a: {matrix: {i: 1..2}}
                  b: {matrix: {i: 3..4}, after: a}
                  c: {matrix: {i: 5..6}, after: b}
                  d: {matrix: {i: 7..8}, after: c}
                  e: {matrix: {i: 9..%d}, after: d}
                  sum: {inputs: {a: 'a:o', b: 'b:o', c: 'c:o', d: 'd:o', e: 'e:o'}, run: 'cat ?/*/o | sort -n > o'}
                """.formatted(pool, sortie.shared, gate("first"), gate("second"), TASKS));
        RunId run = sortie.submit("--out", "out");
        awaitGate(run, 2);
        return run;
    }

    private static void awaitGate(RunId run, int ended) {
        until(() ->
                sortie.lines("ran").size() == ended + 2 && sortie.counts(run).succeeded() == ended);
    }

    private static void assertEachRanOnce(RunId run) {
        sortie.run("wait", run.text()).ok();
        List<String> all =
                IntStream.rangeClosed(1, TASKS).mapToObj(Integer::toString).toList();
        assertThat(sortie.lines("ran")).containsExactlyInAnyOrderElementsOf(all);
        assertThat(sortie.folder.resolve("out/sum/o")).hasContent(String.join("\n", all));
        assertThat(sortie.run("logs", run.text()).ok().out().lines()).hasSize(TASKS);
    }

    @Test
    void aStandbyAdoptsTheTasksOfALeaderThatIsKilledOrFrozen() throws IOException {
        Path first = home(Harness.CONFIG, database(name) + disk());
        RunId run = submitSweep("local");
        home(Harness.CONFIG, database(name));
        assertThat(sortie.run("server", "start").exits(2).err()).contains("need the same file store");
        Path second = standby(Harness.CONFIG, database(name) + disk());
        assertThat(sortie.run("ps").exits(3).err()).contains("stands by", first.toString());

        use(first).killServer();
        awaitLead(second);
        sortie.open("first");
        awaitGate(run, 6);

        use(first).run("server", "start").ok();
        long frozen = use(second).address().server().pid();
        system("kill -STOP " + frozen);
        try {
            awaitLead(first);
        } finally {
            system("kill -CONT " + frozen);
        }
        until(() -> new LocalServer(new Home(second)).find().isEmpty());
        assertThat(log(second)).contains("taken over");
        sortie.open("second");
        assertEachRanOnce(run);
    }

    @Test
    void aLeaderThatIsCutOffLetsGoAndItsSuccessorFindsTheHostsAndTheBucket() throws IOException {
        makeBucket();
        sql("CREATE ROLE %1$s_cut LOGIN PASSWORD '%2$s' IN ROLE %1$s; ALTER ROLE %1$s_cut SET ROLE %1$s"
                .formatted(name, PASSWORD));
        String pools = Harness.lab("tb-one", "cpus: 1") + "  local: {type: local, cpus: 1}\n";
        Path first = home(pools, database(name + "_cut") + bucket("lab"));
        RunId run = submitSweep("[lab, local]");
        Path second = standby(pools, database(name) + bucket("lab"));
        assertThat(nodeThreads(first)).hasSize(2);

        sql(
                "ALTER ROLE %1$s_cut NOLOGIN; SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '%1$s_cut'"
                        .formatted(name));
        awaitLead(second);
        until(() -> use(first).address().server().waiting() != null);
        assertThat(sortie.run("ps").exits(3).err()).contains("is unavailable");
        assertThat(nodeThreads(first)).isEmpty();
        sortie.open("first");
        use(second);
        awaitGate(run, 6);
        sql("ALTER ROLE " + name + "_cut LOGIN");
        until(() -> new LocalServer(new Home(first)).find().isEmpty());
        assertThat(log(first)).contains("Another server has taken over");
        sortie.open("second");
        assertEachRanOnce(run);
    }

    @Test
    void aRestartOfTheDatabaseLosesNothing() throws IOException {
        home(Harness.CONFIG, database(name) + disk());
        RunId run = submitSweep("local");
        long server = sortie.address().server().pid();
        Harness.Started waiting = sortie.start(List.of(), "wait");
        until(() -> Files.readString(waiting.err()).contains("Run " + run));

        bed("postgres.sh", "down");
        try {
            sortie.open("first");
            assertThat(sortie.run("ps").exits(3).err()).contains("the database postgresql://", "the server waits");
            until(() -> sortie.address().server().waiting() != null
                    && sortie.lines("ended").containsAll(List.of("3", "4")));
        } finally {
            bed("postgres.sh", "up");
        }
        awaitLead(sortie.home);
        awaitGate(run, 6);

        // A break too short for the lead to come into doubt.
        sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '" + name + "'");
        sortie.open("second");
        assertThat(waiting.done().ok().err()).contains("Waiting: the database");
        assertEachRanOnce(run);
        assertThat(sortie.address().server().pid()).isEqualTo(server);
    }

    @Test
    void aBucketOutlastsAnOutageIsSweptAndIsRestoredIntoAnother() throws IOException {
        makeBucket();
        home(Harness.CONFIG, "limit: 1GB" + bucket("lab"));
        String[] command = {
            "--cache", "--output", "o", "--", "touch $SHARED/began; " + gate("go") + "; echo said | tee o"
        };
        RunId run = sortie.submit(command);
        until(() -> Files.exists(sortie.shared.resolve("began")));
        bed("s3.sh", "down");
        try {
            sortie.open("go");
            until(() ->
                    sortie.api().pools().toString().contains("the file store s3://" + name + "/lab is unavailable"));
        } finally {
            bed("s3.sh", "up");
        }
        sortie.run("wait").ok();
        assertThat(sortie.api().task(run, "main").attempts()).hasSize(1);

        String backup = sortie.shared.resolve("backup").toString();
        sortie.run("server", "backup", backup).ok();
        sortie.run("rm", run.text()).ok();
        sortie.run("gc").ok();
        assertThat(S3.get(name)).contains("lab/ID").doesNotContain("lab/files/", "lab/runs/");

        home(Harness.CONFIG, database(name) + bucket(""));
        assertThat(sortie.run("server", "restore", backup).exits(2).err()).contains("holds other objects");
        home(Harness.CONFIG, database(name) + bucket("next"));
        sortie.run("server", "restore", backup).ok();
        assertThat(S3.get(name)).contains("next/files/", "next/runs/");
        RunView again = sortie.finish(0, command);
        assertThat(again.counts().cached()).isOne();
        assertThat(sortie.folder.resolve("out/main/o")).hasContent("said");
        assertThat(sortie.run("logs", run.text()).ok().out()).isEqualTo("said\n");
    }

    @Test
    void aWrongPasswordOrBucketIsNamed() {
        makeBucket();
        home(Harness.CONFIG, database(name) + bucket("lab"));
        sortie.environment.put("LAB_KEY", "wrong");
        assertThat(sortie.run("ps").exits(2).err()).contains("s3://" + name + "/lab can't be used", "403");
        sortie.environment.put("LAB_PASSWORD", "not-" + PASSWORD);
        assertThat(sortie.run("ps").exits(2).err())
                .contains("refuses the login", "password authentication failed")
                .doesNotContain(PASSWORD);
    }
}
