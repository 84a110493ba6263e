package dev.sortie.e2e;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.client.Endpoint;
import dev.sortie.client.SortieClient;
import dev.sortie.e2e.batch.SlurmIT;
import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.Json;
import dev.sortie.model.api.Pass;
import dev.sortie.model.api.User;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the last release has stored, and the tasks that it has started, are whole in today's code. */
@Tag("testbed")
class UpgradeIT {
    @RegisterExtension
    static final Harness sortie = new Harness(
                    () -> "server: {auth: true, port: %d}\nteams: {t: {}}\n".formatted(UpgradeIT.PORT)
                            + Harness.lab("tb-one", "cpus: 2") + "  local: {cpus: 2}\n"
                            + SlurmIT.CLUSTER.pool("c", "cpus: 2, max_jobs: 1").replace("idle: 1s", "idle: 10s"))
            .holding("tb-slurm");

    private static final int PORT = Harness.freePort();

    private static String release(String arguments) {
        return Harness.system("cd " + sortie.folder + "; SHARED=" + sortie.shared + " SORTIE_HOME=" + sortie.home + " "
                + Harness.testbed("TESTBED_RELEASE") + " " + arguments);
    }

    /** A browser's token. */
    private static String signIn(String token) {
        return Json.read(
                        Harness.system("curl -sf -X POST -H @- http://127.0.0.1:" + PORT
                                + "/api/v1/sessions <<< 'Authorization: Bearer " + token + "'"),
                        Pass.class)
                .secret();
    }

    private static SortieClient withToken(String token) {
        return new SortieClient(() -> new Endpoint(URI.create("http://127.0.0.1:" + PORT), token));
    }

    @Test
    void aHomeOfTheReleaseOpensWholeAndItsRunningTasksGoOn() throws IOException {
        sortie.write("corpus/words", "one two");
        sortie.write("done.yaml", """
                steps:
                  train:
                    matrix: {rate: [0.1, 1e-3], flag: [True]}
                    files: []
                    env: {PRICE: $5 or $dollars}
                    run: |
                      echo "training $rate"; echo "$rate $PRICE $SORTIE_RUN" > model
                      echo "{\\"step\\": 1, \\"loss\\": $rate}" >> $SORTIE_METRICS
                    outputs: [model]
                  never: {cache: false, files: [], run: touch o, outputs: o}
                  broken: {files: [], run: echo no luck; test -e $SHARED/mended}
                """);
        sortie.write("going.yaml", """
                defaults: {files: [], env: {SHARED: %s}}
                steps:
                  long:
                    outputs: o
                    run: echo $SORTIE_TASK >> $SHARED/started; echo before; %s; echo after | tee o
                    tasks: [{pool: local}, {pool: lab}, {pool: c}]
                  next:
                    inputs: {in: "long:o"}
                    run: cat in/*/o > all
                    outputs: all
                    tasks: [{pool: local}, {pool: lab}, {pool: c}]
                """.formatted(sortie.shared, gate("go")));
        Disk.setMode(Files.createFile(sortie.shared.resolve("started")), 0666);
        String done;
        String going;
        String token;
        String table;
        String ownersSession;
        String annsSession;
        try {
            done = release("run done.yaml -d --out out");
            release("wait || true");
            table = release("results --csv");
            release("data add corpus corpus");
            release("model add run://last/train.2/model --set alias=best");
            token = release("admin user add ann --team t 2>/dev/null");
            ownersSession = signIn(sortie.address().token());
            annsSession = signIn(token);
            going = release("run going.yaml -d --out going");
            until(() -> sortie.lines("started").size() == 3);
        } finally {
            release("server stop");
        }

        assertThat(sortie.run("results", done, "--csv").ok().out().strip()).isEqualTo(table);
        assertThat(sortie.run("logs", done, "train.2").ok().out()).isEqualTo("training 1e-3\n");
        assertThat(sortie.run("why", done, "broken").ok().out()).contains("no luck");
        assertThat(sortie.api().run(going).counts().running()).isEqualTo(3);
        sortie.run("gc").ok();
        sortie.run("pull", done, "--out", "pulled").ok();
        assertThat(sortie.folder.resolve("pulled/train/2/model")).hasContent("1e-3 $5 or $dollars " + done);
        assertThat(sortie.run(
                                "run",
                                "--input",
                                "m=model://best",
                                "--dataset",
                                "corpus",
                                "--",
                                "cat $DATASET_DIR/words $(find m -type f)")
                        .ok()
                        .out())
                .startsWith("one two1e-3");
        assertThat(sortie.start(
                                List.of("env", "SORTIE_URL=http://127.0.0.1:" + PORT, "SORTIE_TOKEN=" + token),
                                "admin",
                                "user",
                                "ls")
                        .done()
                        .exits(2)
                        .err())
                .contains("admin");
        assertThat(sortie.run("admin", "user", "ls").ok().out()).contains("ann");

        assertThat(withToken(ownersSession).me().admin()).isTrue();
        assertThat(withToken(annsSession).me())
                .extracting(User::name, User::admin)
                .containsExactly("ann", false);

        sortie.open("go");
        sortie.run("wait", going).ok();
        assertThat(sortie.lines("started")).hasSize(3);
        for (int i = 1; i <= 3; i++) {
            assertThat(sortie.run("logs", going, "long." + i).ok().out()).isEqualTo("before\nafter\n");
            assertThat(sortie.folder.resolve("going/next/" + i + "/all")).hasContent("after\nafter\nafter");
        }

        sortie.open("mended");
        sortie.run("retry", done).ok();
        assertThat(sortie.folder.resolve("out/results.csv")).content().contains("broken.1,succeeded");
        assertThat(sortie.folder.resolve("out/train/1/model")).exists();

        // The release's plans say that results may be reused, which nobody had asked for.
        sortie.run("clone", done).ok();
        assertThat(sortie.run("clone", done, "--out", "clone").ok().out()).contains("4 succeeded");
        assertThat(sortie.folder.resolve("clone/train/1/model")).content().contains("$5 or $dollars");
        assertThat(sortie.run("clone", done, "--cache").ok().out()).contains("2 succeeded, 2 cached");
    }
}
