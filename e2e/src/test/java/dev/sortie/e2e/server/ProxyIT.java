package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.e2e.support.S3;
import dev.sortie.e2e.support.TeamServer;
import dev.sortie.e2e.vms.FakeOpenStack;
import dev.sortie.kit.Harness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Behind Tinyproxy, which wants a password, and alone knows that far.test is this machine. */
@Tag("testbed")
class ProxyIT {
    @RegisterExtension
    static final TeamServer team = new TeamServer();

    @RegisterExtension
    static final Harness sortie = new Harness().holding("s3");

    private Process proxy;
    private String gate;

    @BeforeEach
    void startProxy() throws IOException {
        int port = Harness.freePort();
        gate = "http://ada:hush-hush@127.0.0.1:" + port;
        Path folder = sortie.shared;
        Files.writeString(folder.resolve("hosts"), "127.0.0.1 far.test\n");
        Files.writeString(
                folder.resolve("proxy.conf"), "Listen 127.0.0.1\nPort " + port + "\nBasicAuth ada hush-hush\n");
        proxy = new ProcessBuilder(
                        "unshare",
                        "--mount",
                        "sh",
                        "-ec",
                        "mount --bind hosts /etc/hosts; exec tinyproxy -d -c proxy.conf")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("proxy.log").toFile())
                .start();
        until(() -> Files.readString(folder.resolve("proxy.log")).contains("Accepting connections"));
        Harness.system("cd " + folder
                + " && echo 127.0.0.1 localhost $HOSTNAME > known && keytool -importcert -noprompt -keystore trusted -storepass trusted -file "
                + team.keys + "/cert.pem");
        sortie.environment.put(
                "SORTIE_JAVA_OPTS",
                "-Djdk.net.hosts.file=%1$s/known -Djavax.net.ssl.trustStore=%1$s/trusted -Djavax.net.ssl.trustStorePassword=trusted"
                        .formatted(folder));
    }

    @AfterEach
    void stopProxy() {
        proxy.destroyForcibly().onExit().join();
    }

    private static String far(String near) {
        return near.replaceAll("127\\.0\\.0\\.1|localhost", "far.test");
    }

    @Test
    void theServerFetchesPublishesAndAsksACloudThroughIt() throws IOException {
        try (var cloud = new FakeOpenStack()) {
            String bucket = S3.newBucket();
            sortie.environment.putAll(Map.of("http_proxy", gate, "HTTPS_PROXY", gate));
            sortie.configure("""
                    pools: {local: {gpus: []}, burst: {%s, %s, max_nodes: 1}}
                    storages: {lake: {url: 's3://%s', endpoint: '%s', access_key: %s, secret_key: %s}}
                    """.formatted(
                            far(cloud.account()),
                            cloud.small(),
                            bucket,
                            far(testbed("AWS_ENDPOINT_URL_S3")),
                            testbed("AWS_ACCESS_KEY_ID"),
                            testbed("AWS_SECRET_ACCESS_KEY")));
            sortie.experiment("""
                    pool: local
                    steps:
                      s:
                        inputs: {plain: 'http://far.test:%d/corpus', secure: '%s/healthz'}
                        run: test -s secure; cp plain out
                        outputs: [out]
                        publish: storage://lake/made
                    """.formatted(team.filesPort(), far(team.url)));
            sortie.start(List.of(), "server", "start").done().ok();
            assertThat(S3.get(bucket + "/made/" + sortie.finish(0).id() + "/s/out"))
                    .isEqualTo("words");
            sortie.experiment("steps: {s: {run: 'true', inputs: {x: '%s/healthz'}}}"
                    .formatted(team.url.replace("localhost", "127.0.0.1")));
            assertThat(sortie.run("run").exits(2).err()).contains("its certificate is not trusted");
            sortie.run("check", "burst").ok();
            assertThat(cloud.logins).isPositive();
            stopProxy();
            sortie.experiment("steps: {s: {run: 'true', inputs: {x: 'storage://lake/made'}}}");
            assertThat(sortie.run("run").err()).contains("through http_proxy");
            assertThat(sortie.home.resolve("server.log")).content().doesNotContain("hush");
        }
    }

    @Test
    void aCommandReachesATeamServerThroughItOrSaysWhatIsInTheWay() {
        sortie.write("in", "sent");
        assertThat(asAnn(gate, "", "run", "--pool", "local", "--", "cat in")
                        .ok()
                        .out())
                .isEqualTo("sent");
        assertThat(asAnn(gate.replace("ada", "eve"), "", "ps").exits(3).err())
                .contains("through https_proxy")
                .doesNotContain("hush");
        assertThat(asAnn(gate, ".test", "ps").exits(3).err())
                .contains("far.test")
                .doesNotContain("proxy");
    }

    private static Harness.Done asAnn(String through, String except, String... arguments) {
        sortie.environment.putAll(Map.of(
                "SORTIE_URL",
                far(team.url),
                "SORTIE_TOKEN",
                team.token("ann"),
                "https_proxy",
                through,
                "no_proxy",
                except));
        return sortie.start(List.of(), arguments).done();
    }
}
