package dev.sortie.e2e.vms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.e2e.support.S3;
import dev.sortie.kit.Harness;
import dev.sortie.kit.vms.FakeCloud;
import dev.sortie.model.RunId;
import dev.sortie.model.state.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A rented machine's whole life on the real cloud-init, systemd and s3fs of {@code testbed/vm.sh}. */
@Tag("testbed")
@Tag("long")
class CloudInitIT {
    static final MotoEc2 cloud = new MotoEc2();

    @RegisterExtension
    static final Harness sortie = new Harness().holding("s3");

    @AfterAll
    static void close() {
        cloud.close();
    }

    private static void eventually(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(15)).until(condition);
    }

    private static void configure(String bucket, String secret, String keys) {
        cloud.real = cloud.emulated = true;
        sortie.configure("""
                pools:
                  burst: {%s, %s, port: %d, max_nodes: 1, %s,
                    boot_script: 'echo "sortie ALL=(ALL) NOPASSWD: ALL" > /etc/sudoers.d/sortie; echo once >> /booted',
                    mounts: [{source: 's3://%s/en', path: /the corpus, endpoint: 'http://10.0.2.100:9000', access_key: testbed, secret_key: %s}]}
                """.formatted(cloud.account(), cloud.small(), cloud.sshPort, keys, bucket, secret));
    }

    @Test
    void aMachineMountsAPrefixOutlastsARebootAndEndsItself() throws IOException {
        String bucket = S3.newBucket();
        S3.put(bucket + "/en/deep/text", Files.writeString(sortie.shared.resolve("text"), "words\n"));
        configure(bucket, "wrong", "idle: 1h");
        sortie.experiment("""
                pool: burst
                steps:
                  s:
                    run: |
                      test -e ~/rebooted || { touch ~/rebooted; sync; sudo systemctl reboot; tail -f /dev/null; }
                      cat '/the corpus/deep/text' /booted > seen
                    outputs: [seen]
                """);
        RunId run = sortie.submit("--out", "out");
        eventually(() -> sortie.api().why(run, "s").get(0).reason().contains("/the corpus is not mounted"));
        assertThat(sortie.api().why(run, "s").get(0).reason()).containsIgnoringCase("signature");

        configure(bucket, Harness.testbed("AWS_SECRET_ACCESS_KEY"), "idle: 1h, orphan_after: 20s");
        eventually(() -> sortie.counts(run).succeeded() + sortie.counts(run).failed() == 1);
        sortie.run("wait", run.text()).ok();
        assertThat(sortie.folder.resolve("out/s/seen")).hasContent("words\nonce");
        assertThat(sortie.api().task(run, "s.1").attempts().get(0).failure().kind())
                .isEqualTo(Failure.Kind.LOST);
        assertThat(cloud.guests).hasSize(2);
        FakeCloud.Guest machine = cloud.guests.get(1);
        assertThat(sortie.home.resolve("machines/" + machine.name + "/config_known_hosts"))
                .content()
                .contains("ecdsa")
                .doesNotContain("ed25519");

        sortie.killServer();
        eventually(() -> !machine.process.isAlive());
        assertThat(machine.folder.resolve("console")).content().contains("Power down");
    }
}
