package dev.sortie.e2e.access;

import static dev.sortie.kit.Harness.testbed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Several pools and a storage on one real OpenSSH server, which allows ten sessions on a connection. */
@Tag("testbed")
class SharedHostIT {
    @RegisterExtension
    static final Harness sortie = new Harness().holding("tb-extra");

    /** Every pool stages an input, runs at the same time as the others, and has its outputs fetched and published. Returns how many connections that took. */
    private static int runOnAll(Map<String, String> pools, String storage) {
        var config = new StringBuilder("storages: {box: {" + storage + "}}\npools:\n");
        var steps = new StringBuilder(
                "defaults: {matrix: {i: 1..4}, outputs: [o], publish: 'storage://box/shared-host', run: 'cat in in > o'}\nsteps:\n");
        pools.forEach((name, keys) -> {
            config.append("  %s: {%s}\n".formatted(name, keys));
            steps.append("  on_%s: {pool: %1$s}\n".formatted(name));
        });
        sortie.moveTo(sortie.newHome());
        sortie.configure(config.toString());
        sortie.write("in", "x".repeat(5000));
        sortie.experiment(steps.toString());
        try {
            assertThat(sortie.finish(0).counts().succeeded()).isEqualTo(4 * pools.size());
            assertThat(sortie.run("pools").ok().out()).doesNotContain("quarantined");
            assertThat(sortie.home.resolve("server.log")).content().doesNotContain("is unfit", "Connection closed");
            return Integer.parseInt(Harness.system("find " + sortie.home + "/ssh -type s | wc -l"));
        } finally {
            sortie.run("server", "stop").ok();
            sortie.cutConnections();
        }
    }

    private static Map<String, String> sshPools(int count, String keys) {
        return IntStream.range(0, count)
                .boxed()
                .collect(Collectors.toMap(i -> "p" + i, i -> "type: ssh, cpus: 4, " + keys));
    }

    @Test
    void aKeyOpensFurtherConnections() {
        sortie.hold("tb-slurm");
        String config = "ssh_config: " + testbed("TESTBED_SSH_CONFIG");
        var pools = new HashMap<>(sshPools(5, "hosts: [tb-slurm], " + config));
        pools.put("batch", "type: slurm, host: tb-slurm, " + config);
        assertThat(runOnAll(pools, "url: 'ssh://tb-slurm/~/kept', " + config)).isGreaterThan(1);
    }

    @Test
    void aLoginWithASecondFactorIsSharedInTurns() throws IOException {
        Path config = Files.writeString(
                sortie.shared.resolve("ssh_config"),
                "UserKnownHostsFile " + testbed("TESTBED_SSH_KNOWN_HOSTS")
                        + "\nIdentitiesOnly yes\nIdentityFile /nonexistent\nLogLevel QUIET\n");
        String login = "ssh_config: %s, port: %s, user: tbsecure, password: %s, totp_secret: %s"
                .formatted(
                        config,
                        testbed("TESTBED_SSH_PORT_EXTRA"),
                        testbed("TESTBED_SSH_PASSWORD"),
                        testbed("TESTBED_SSH_TOTP"));
        assertThat(runOnAll(sshPools(4, "hosts: [127.0.0.1], " + login), "url: 'ssh://127.0.0.1/~/kept', " + login))
                .isEqualTo(1);
    }
}
