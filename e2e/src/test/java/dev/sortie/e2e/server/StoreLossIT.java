package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.system;
import static dev.sortie.kit.Harness.testbed;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.e2e.support.S3;
import dev.sortie.kit.Harness;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The loss of the database, or of one stored file, loses nothing more. */
class StoreLossIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @BeforeEach
    void useNewHome() {
        sortie.moveTo(sortie.newHome());
    }

    private static void inHome(String script) {
        system("cd " + sortie.home + " && " + script);
    }

    private static Path stored(Hash hash) {
        return sortie.home.resolve("store/" + hash.hex().substring(0, 2) + "/" + hash);
    }

    private static Hash addDataset(String name) {
        sortie.write(name + "/x", name);
        sortie.run("data", "add", name, name).ok();
        return sortie.api().catalogue().dataset(name, null).versions().get(0).tree();
    }

    @Test
    void aNewDatabaseDoesNotAdoptTheStore() {
        RunId run = sortie.finish(0, "--output", "o", "--", "echo said; echo made > o")
                .id();
        // A killed server leaves its last commits in the write-ahead log.
        sortie.killServer();
        inHome("mv sortie.db aside");
        assertThat(sortie.run("gc").exits(2).err()).contains("sortie.db-wal holds its last changes");
        inHome("mv sortie.db-wal aside-wal");
        assertThat(sortie.run("gc").exits(2).err()).contains("which is new", "Put the old database back");
        inHome("mv store store.aside");
        assertThat(sortie.run("gc").exits(2).err())
                .as("the logs would go")
                .contains(sortie.home.resolve("runs") + " aside");

        inHome("mv store.aside store; mv aside sortie.db; mv aside-wal sortie.db-wal");
        sortie.run("gc").ok();
        assertThat(sortie.run("logs", run.text()).ok().out()).isEqualTo("said\n");

        sortie.run("server", "stop").ok();
        inHome("mkdir old; mv sortie.db store runs old");
        sortie.run("gc").ok();
        sortie.run("server", "stop").ok();
        inHome("rm -r store; mv old/store store");
        assertThat(sortie.run("gc").exits(2).err()).contains("belongs to another database");
        inHome("mv old/sortie.db .");
    }

    @Test
    void aRestoreTakesTheHomesStoreOverOnlyIfTheBackupHasAllOfIt() {
        String early = sortie.shared.resolve("early").toString();
        String late = sortie.shared.resolve("late").toString();
        addDataset("first");
        sortie.run("server", "backup", early).ok();
        RunId run = sortie.finish(0, "--", "echo said").id();
        sortie.run("server", "stop").ok();
        sortie.run("server", "backup", late).ok();
        inHome("rm sortie.db");

        assertThat(sortie.run("server", "restore", early).exits(2).err())
                .contains("that the backup lacks", "new SORTIE_HOME");
        assertThat(sortie.run("gc").exits(2).err()).contains("which is new");
        sortie.run("server", "restore", late).ok();
        assertThat(sortie.run("logs", run.text()).ok().out()).isEqualTo("said\n");
    }

    @Test
    void aMissingListOfFilesKeepsThemStoredAndFailsABackup() throws IOException {
        Hash tree = addDataset("precious");
        RunId run = sortie.finish(
                        0, "--files", sortie.write("code", "").getFileName().toString(), "--", "true")
                .id();
        sortie.run("gc").ok();
        Path aside = Files.move(stored(tree), sortie.shared.resolve("tree"));

        assertThat(sortie.run(
                                "server",
                                "backup",
                                sortie.shared.resolve("backup").toString())
                        .exits(3)
                        .err())
                .contains("the dataset precious@", "is missing");
        assertThat(sortie.run("gc").ok().err()).contains("the dataset precious@", "sortie data rm");
        addDataset("later");
        sortie.run("data", "rm", "later").ok();
        sortie.run("gc").ok();
        assertThat(stored(Hash.of("later".getBytes(UTF_8)))).doesNotExist();

        Files.move(aside, stored(tree));
        assertThat(sortie.run("gc").ok().err()).isEmpty();
        sortie.run(
                        "data",
                        "get",
                        "precious",
                        "--out",
                        sortie.shared.resolve("copy").toString())
                .ok();
        assertThat(sortie.shared.resolve("copy/x")).hasContent("precious");

        inHome("rm -f $(grep -rl '\"steps\"' store)");
        assertThat(sortie.run("gc").ok().err()).contains("sortie rm --force " + run);
        sortie.run("rm", "--force", run.text()).ok();
        sortie.run("data", "rm", "precious").ok();
        assertThat(sortie.run("gc").ok().err()).isEmpty();
        assertThat(system("find " + sortie.home + "/store/[0-9a-f][0-9a-f] -type f"))
                .isEmpty();
    }

    @Test
    @Tag("testbed")
    void theSameHoldsInABucket() {
        sortie.hold("s3");
        String bucket = S3.newBucket();
        sortie.configure(Harness.CONFIG
                + "store: {url: 's3://%s/lab', endpoint: '%s', access_key: %s, secret_key: %s}"
                        .formatted(
                                bucket,
                                testbed("AWS_ENDPOINT_URL_S3"),
                                testbed("AWS_ACCESS_KEY_ID"),
                                testbed("AWS_SECRET_ACCESS_KEY")));
        Hash tree = addDataset("precious");
        sortie.run("server", "stop").ok();
        inHome("mv sortie.db aside; rm -rf store");
        assertThat(sortie.run("gc").exits(2).err()).contains("which is new", "'store.url'");

        inHome("mv aside sortie.db");
        sortie.run("server", "backup", sortie.shared.resolve("whole").toString())
                .ok();
        S3.delete(bucket + "/lab/files/" + tree.hex().substring(0, 2) + "/" + tree);
        assertThat(sortie.run("gc").ok().err()).contains("the dataset precious@");
        assertThat(S3.get(bucket)).contains(Hash.of("precious".getBytes(UTF_8)).hex());
        assertThat(sortie.run(
                                "server",
                                "backup",
                                sortie.shared.resolve("backup").toString())
                        .exits(3)
                        .err())
                .contains("is missing from s3://");
        sortie.moveTo(sortie.newHome());
    }
}
