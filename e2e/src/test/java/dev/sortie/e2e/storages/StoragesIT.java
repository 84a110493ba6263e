package dev.sortie.e2e.storages;

import static dev.sortie.kit.Harness.testbed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.e2e.support.S3;
import dev.sortie.kit.Harness;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Inputs from, and outputs to, a real S3 server and a real SSH host. */
@Tag("testbed")
class StoragesIT {
    @RegisterExtension
    static final Harness sortie = new Harness().holding("s3");

    private static void roundTrip(String storage, String megabytes) {
        sortie.experiment("""
                steps:
                  make:
                    run: mkdir d; echo small > 'd/a é+b'; head -c %sM /dev/urandom > big; sha256sum big > sum
                    outputs: [d, big, sum]
                    publish: %s/results
                """.formatted(megabytes, storage));
        String published = storage + "/results/" + sortie.finish(0).id() + "/make";
        sortie.experiment(
                "steps: {use: {inputs: {big: '%1$s/big', all: '%1$s'}, run: 'sha256sum -c all/sum; cat all/d/*'}}"
                        .formatted(published));
        assertThat(sortie.run("run").ok().out()).isEqualTo("big: OK\nsmall\n");
        assertThat(sortie.run("run", "--input", "x=" + published + "/absent", "--", "true")
                        .exits(2)
                        .err())
                .contains("there is no such");
    }

    @Test
    void s3ByANamedStorageOrTheShellsKeys() {
        String endpoint = testbed("AWS_ENDPOINT_URL_S3");
        String bucket = S3.newBucket();
        sortie.configure(Harness.CONFIG
                + "storages: {lake: {url: 's3://%s/lab', endpoint: '%s', access_key: %s, secret_key: %s}}"
                        .formatted(bucket, endpoint, testbed("AWS_ACCESS_KEY_ID"), testbed("AWS_SECRET_ACCESS_KEY")));
        roundTrip("storage://lake", "70");

        sortie.configure(Harness.CONFIG);
        Stream.of("AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
                .forEach(name -> sortie.environment.put(name, testbed(name)));
        String[] command = {"run", "--input", "x=s3://" + bucket + "/lab/results/", "--", "cat x/*/make/d/*"};
        assertThat(sortie.run(command).ok().out()).isEqualTo("small\n");
        sortie.environment.put("AWS_SECRET_ACCESS_KEY", "wrong");
        assertThat(sortie.run(command).exits(2).err()).contains("403", "check the credentials");
    }

    @Test
    void sshThroughANoisyLogin() {
        sortie.configure(Harness.CONFIG + "storages: {box: {url: 'ssh://tb-noisy/~/kept', ssh_config: "
                + testbed("TESTBED_SSH_CONFIG") + "}}");
        roundTrip("storage://box", "3");
    }
}
