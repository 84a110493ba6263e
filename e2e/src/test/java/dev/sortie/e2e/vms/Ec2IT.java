package dev.sortie.e2e.vms;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.e2e.support.S3;
import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.kit.vms.FakeCloud;
import dev.sortie.model.RunId;
import dev.sortie.model.api.TaskDetail;
import dev.sortie.model.state.Failure;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tasks on stand-in VMs that the real SDK orders from moto. */
@Tag("testbed")
class Ec2IT {
    static final MotoEc2 cloud = new MotoEc2();

    @RegisterExtension
    static final Harness sortie = new Harness().holding("s3");

    @AfterEach
    void endMachines() {
        cloud.reset();
    }

    @AfterAll
    static void close() {
        cloud.close();
    }

    private static void configure(String keys, String more) {
        cloud.real = true;
        sortie.configure("pools:\n  local: {cpus: 1, gpus: []}\n  burst: {" + cloud.account() + ", port: "
                + cloud.sshPort + ", " + keys + "}\n" + more);
    }

    @Test
    void overflowRunsOnASpotMachineAndAReclaimedTaskSpendsNoRetry() throws IOException {
        configure(
                "max_nodes: 1, idle: 0s, spot: true, price: 36, spot_price: 9, boot_script: 'echo hush > /mnt/booted', "
                        + cloud.large()
                        + ", mounts: [{source: 's3://corpus/en', path: /mnt/a b, access_key: id, secret_key: mum}, {source: 'nfs://filer/data', path: /mnt/nfs}]",
                "");
        sortie.experiment("""
                pool: [local, burst]
                defaults: {env: {SHARED: %s}, retries: 0}
                steps:
                  lab: {run: '%s'}
                  far:
                    resources: {gpus: 1}
                    run: id -un >> $SHARED/started; echo $CUDA_VISIBLE_DEVICES | cat - /mnt/booted > seen; %s
                    outputs: [seen]
                """.formatted(sortie.shared, gate("go"), gate("go")));
        Harness.Done submitted = sortie.run("run", "-d", "--out", "out").ok();
        assertThat(submitted.err())
                .contains("keep their outputs and are paid for, at up to 36.00 per hour each; with 'save_to'");
        var run = new RunId(submitted.out().strip());
        until(() -> sortie.lines("started").size() == 1);
        FakeCloud.Guest first = cloud.guests.get(0);
        assertThat(first.spot).isTrue();
        assertThat(first.userData).doesNotContain("hush", "mum").hasSizeLessThan(12_000);
        assertThat(Files.readAllLines(first.folder.resolve("calls")))
                .containsExactly(
                        "s3fs --help",
                        "s3fs corpus:/en /mnt/a b -o ro,allow_other,umask=0022,passwd_file=/var/lib/sortie/s3fs0",
                        "mount -t nfs filer:/data /mnt/nfs -o ro");
        // The key that was in the user data is no longer trusted.
        assertThat(sortie.home.resolve("machines/" + first.name + "/config_known_hosts"))
                .content()
                .contains("ecdsa")
                .doesNotContain("ed25519");

        sortie.killServer();
        cloud.soldOut.add(first.size + " spot");
        first.reclaimed = true;
        cloud.end(first);
        sortie.run("server", "start").ok();
        until(() -> sortie.lines("started").size() == 2);
        sortie.open("go");
        sortie.run("wait", run.text()).ok();
        assertThat(sortie.run("show", run.text()).ok().out()).contains("Estimated cost: 0.");
        assertThat(sortie.folder.resolve("out/far/seen")).hasContent("0\nhush");
        assertThat(sortie.lines("started")).containsOnly("sortie");
        assertThat(sortie.api().task(run, "lab.1").attempts().get(0).pool()).isEqualTo("local");
        assertThat(sortie.api().task(run, "far.1").attempts().get(0).failure().kind())
                .isEqualTo(Failure.Kind.EVICTED);
        assertThat(cloud.guests).extracting(it -> it.spot).containsExactly(true, false);
        until(() -> cloud.alive().isEmpty()
                && Disk.list(sortie.home.resolve("machines")).isEmpty());
        assertThat(sortie.run("pools").ok().out()).containsPattern("ESTIMATED COST.*\nburst +0\\.\\d+ +0\\.00");
    }

    @Test
    void gcReachesARentedMachine() {
        configure("max_nodes: 1, " + cloud.small(), "");
        sortie.finish(1, "--pool", "burst", "--", "exit 1");
        until(() -> sortie.api().gc(null).workspaces() > 0);
        assertThat(cloud.alive()).hasSize(1);
        configure("max_nodes: 1, idle: 0s, " + cloud.small(), "");
        until(() -> cloud.alive().isEmpty());
    }

    @Test
    void aMachineWhoseServerStaysAwaySavesItsOutputsAndEndsItself() throws IOException {
        String bucket = S3.newBucket();
        configure(
                "max_nodes: 1, cpus: 3, orphan_after: 1h, save_to: 'storage://lake/saved', " + cloud.small(),
                "storages: {lake: {url: 's3://%s', endpoint: '%s', access_key: %s, secret_key: %s}}"
                        .formatted(
                                bucket,
                                testbed("AWS_ENDPOINT_URL_S3"),
                                testbed("AWS_ACCESS_KEY_ID"),
                                testbed("AWS_SECRET_ACCESS_KEY")));
        sortie.experiment("""
                pool: burst
                steps:
                  work:
                    matrix: {code: [0, 3, locked]}
                    env: {SHARED: %s}
                    run: |
                      echo $code >> $SHARED/started
                      until test -e $SHARED/go; do grep -sx 3 /var/lib/sortie/inbox/beat >> $SHARED/heard || :; sleep 0.1; done
                      mkdir d; echo "got $code" | tee 'd/a é'; ln -s 'd/a é' link
                      [[ $code == locked ]] || exit $code
                      mkdir d/shut; touch d/locked d/shut/in; chmod 0 d/locked d/shut; ln -s /sys/class/net/lo/speed d/error
                    outputs: [d, link]
                """.formatted(sortie.shared));
        RunId run = sortie.submit("--out", "out");
        until(() -> sortie.lines("started").size() == 3);
        sortie.configure(
                Files.readString(sortie.home.resolve("config.yaml")).replace("orphan_after: 1h", "orphan_after: 3s"));
        until(() -> !sortie.lines("heard").isEmpty());
        sortie.killServer();
        sortie.open("go");
        FakeCloud.Guest machine = cloud.guests.get(0);
        until(() -> !machine.process.isAlive());
        assertThat(S3.get(bucket)).contains("saved/" + machine.name + "/whole");

        sortie.run("wait", run.text()).exits(1);
        assertThat(sortie.folder.resolve("out/work/1/d/a é")).hasContent("got 0");
        assertThat(sortie.folder.resolve("out/work/1/link")).hasContent("got 0");
        assertThat(sortie.api().task(run, "work.2").attempts())
                .extracting(TaskDetail.AttemptView::failure)
                .containsExactly(new Failure(Failure.Kind.EXIT, "exited with code 3", "got 3"));
        assertThat(sortie.api().task(run, "work.3").attempts())
                .extracting(it -> it.failure().message())
                .containsExactly("left an output that can't be read (d/error)");
        assertThat(sortie.lines("started")).hasSize(3);
        assertThat(cloud.guests).containsExactly(machine).noneMatch(it -> it.touched);
        until(() -> !S3.get(bucket).contains("saved/"));
    }
}
