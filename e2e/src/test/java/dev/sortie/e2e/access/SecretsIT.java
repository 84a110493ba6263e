package dev.sortie.e2e.access;

import static dev.sortie.kit.Harness.system;
import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Home;
import dev.sortie.kit.Harness;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Secrets go with their run, and stay out of what is made to be passed on. */
class SecretsIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    private final String secret = "secret" + Home.newId();

    /** Large enough for a node to cache it. */
    @BeforeEach
    void writeSecrets() {
        sortie.write(".env", ("PASSWORD=" + secret + "\n").repeat(100));
        sortie.write("main.py", "# kept\n".repeat(300));
    }

    private String holders(Object folder) {
        return "grep -rlas -D skip " + secret + " " + folder + " || true";
    }

    @Test
    void gcLeavesNothingOfARemovedRunInTheHome() {
        sortie.environment.put("TOKEN", secret + "-token");
        sortie.environment.put("IN_THE_SHELL", secret + "-variable");
        sortie.experiment(
                "steps: {s: {secrets: [TOKEN], run: echo weights > o, outputs: [o]}, failing: {run: exit 1}}");
        RunId run = sortie.finish(1).id();
        sortie.run("model", "add", "run://" + run + "/s/o", "--set", "alias=kept")
                .ok();
        assertThat(system(holders(sortie.home))).contains("sortie.db", "/store/");

        until(() -> sortie.api().gc(Duration.ZERO).runs().contains(run));

        assertThat(system(holders(sortie.home))).isEmpty();
        Path code = sortie.shared.resolve("code");
        sortie.run("model", "export", "kept", "--code-only", "--out", code.toString())
                .ok();
        assertThat(code.toFile().list()).containsExactly("main.py");
    }

    @Test
    @Tag("testbed")
    void gcClearsTheCachesOfHostsAndClusters() {
        sortie.hold("tb-slurm");
        String place = ", work_dir: " + sortie.shared + "/nodes, ssh_config: " + testbed("TESTBED_SSH_CONFIG") + "}\n";
        sortie.configure("pools:\n  lab: {type: ssh, hosts: [tb-one]" + place
                + "  cluster: {type: slurm, host: tb-slurm, idle: 0s" + place);
        String nodes = sortie.shared + "/nodes/*/*/cache";
        for (String pool : List.of("lab", "cluster")) {
            sortie.finish(0, "--pool", pool, "--", "test -s .env");
        }
        sortie.run("gc").ok();
        assertThat(system(holders(nodes)).lines()).hasSize(2);

        until(() -> {
            sortie.run("gc", "--older-than", "0s").ok();
            return sortie.api().runs(0).isEmpty();
        });

        assertThat(system(holders(sortie.shared + "/nodes"))).isEmpty();
        sortie.finish(0, "--pool", "lab", "--", "test -s .env");
        assertThat(Harness.unchecked(() -> Files.readString(sortie.home.resolve("server.log"))))
                .as("the server knows that the files have gone")
                .doesNotContain("is unfit");
    }

    @Test
    void anArchiveWithCodeListsTheSecretFilesAndDoesNotHoldThem() throws IOException {
        sortie.write("conf/.env.production", secret);
        sortie.write("tls/server.key", secret);
        sortie.write(".env.example", "PASSWORD=");
        sortie.write("parse.py", "START = '-----BEGIN PRIVATE KEY-----'\n");
        system("cd " + sortie.folder + " && openssl genpkey -algorithm ed25519 -out deploy");
        sortie.write(
                "account.json", Json.write(Map.of("private_key", Files.readString(sortie.folder.resolve("deploy")))));
        RunId run = sortie.finish(0, "--", "test -s .env -a -s deploy").id();
        Path archive = sortie.shared.resolve("run.zip");

        assertThat(sortie.run("pull", "--zip", "--with-code", "--out", archive.toString())
                        .ok()
                        .err())
                .contains("Left out", "code/.env");

        try (var zip = new ZipFile(archive.toFile())) {
            assertThat(zip.stream()
                            .map(it -> it.getName().replace(run + "/", ""))
                            .filter(it -> it.startsWith("code/")))
                    .containsExactlyInAnyOrder("code/main.py", "code/parse.py", "code/.env.example");
            assertThat(new String(
                                    zip.getInputStream(zip.getEntry(run + "/left-out.txt"))
                                            .readAllBytes(),
                                    UTF_8)
                            .lines())
                    .containsExactly(
                            "code/.env",
                            "code/account.json",
                            "code/conf/.env.production",
                            "code/deploy",
                            "code/tls/server.key");
        }
    }
}
