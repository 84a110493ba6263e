package dev.sortie.e2e.manual;

import static dev.sortie.kit.Harness.system;
import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.e2e.orchestrators.Namespace;
import dev.sortie.e2e.support.S3;
import dev.sortie.e2e.support.TeamServer;
import dev.sortie.e2e.support.Web;
import dev.sortie.e2e.vms.MotoEc2;
import dev.sortie.kit.Harness;
import dev.sortie.model.api.RunSummary;
import dev.sortie.model.state.RunState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs the manual's examples that name a host, an image or an address, with the test bed's in their place. Its Docker and
 * Kubernetes have no GPU and no Python.
 */
@Tag("testbed")
class ManualPoolsIT {
    @RegisterExtension
    static final Namespace namespace = new Namespace();

    @RegisterExtension
    static final Harness sortie = new Harness();

    private static String ssh() {
        return "ssh_config: " + testbed("TESTBED_SSH_CONFIG");
    }

    private static Example config(String page) {
        return Example.first(page, "yaml");
    }

    private static Example commands(String page) {
        return Example.first(page, "sh");
    }

    private static Path result(String path) {
        return Path.of(sortie.api().run("last").out(), path);
    }

    /** Makes a bucket with one file, and gives the shell its keys. */
    private static String bucket(String key, Path file) {
        sortie.hold("s3");
        String name = S3.newBucket();
        S3.put(name + "/" + key, file);
        Stream.of("AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
                .forEach(it -> sortie.environment.put(it, testbed(it)));
        return name;
    }

    private static Path corpusArchive() {
        sortie.write("corpus/words", "packed\n");
        system("tar -czf " + sortie.shared + "/c.tgz -C " + sortie.folder + "/corpus words");
        return sortie.shared.resolve("c.tgz");
    }

    @Test
    void sshHosts() {
        sortie.configure(config("docs/ssh.md")
                .with("[gpu1, gpu2]", "[tb-one, tb-two], " + ssh())
                .local());
        sortie.experiment("steps: {s: {run: id -un > who, outputs: [who]}}");
        commands("docs/ssh.md").run(sortie);
        assertThat(result("s/who")).hasContent("tbuser");
    }

    @Test
    void aCluster() {
        sortie.hold("tb-slurm");
        sortie.configure(config("docs/batch.md")
                .with(
                        "host: login",
                        "host: tb-slurm, poll: 1s, idle: 0s, login_command: export OMPI_MCA_ess_singleton_isolated=1, "
                                + ssh())
                .with("/scratch/me", sortie.shared + "/scratch")
                .local());
        sortie.write("cases/a/in.melt", "print melted\n");
        commands("docs/batch.md").run(sortie);
        assertThat(sortie.folder.resolve("cases/a/log.lammps")).content().contains("LAMMPS", "melted");
        until(() -> Harness.on("tb-slurm", "squeue -h").isEmpty());
    }

    @Test
    void kubernetes() {
        sortie.hold("kubernetes");
        sortie.configure(config("docs/kubernetes.md")
                .with("namespace: ml", "namespace: " + namespace.name + ", kubeconfig: " + namespace.kubeconfig())
                .with("python:3.12", testbed("TESTBED_K8S_IMAGE"))
                .local());
        sortie.write("train.py", "echo trained > model.bin");
        commands("docs/kubernetes.md")
                .with("--gpus 1 ", "")
                .with("python", "sh")
                .run(sortie);
        assertThat(result("main/model.bin")).hasContent("trained");
    }

    @Test
    void rentedMachines() {
        try (var cloud = new MotoEc2()) {
            cloud.real = true;
            sortie.configure(config("docs/clouds.md")
                    .with("[gpu1, gpu2]", "[tb-one], gpus: [], " + ssh())
                    .with("type: ec2", cloud.account() + ", idle: 0s, port: " + cloud.sshPort)
                    .with("launch_template: gpu", cloud.large())
                    .local());
            sortie.experiment(
                    "steps: {s: {resources: {gpus: 1}, run: echo $CUDA_VISIBLE_DEVICES > gpu, outputs: [gpu]}}");
            assertThat(commands("docs/clouds.md").run(sortie).out()).contains("burst");
            assertThat(result("s/gpu")).hasContent("0");
            assertThat(cloud.guests).hasSize(1);
            until(() -> cloud.alive().isEmpty());
            sortie.moveTo(sortie.newHome());
        }
    }

    @Test
    void containersAndDockexModules() {
        sortie.hold("tb-docker");
        sortie.copyExample("dockex");
        sortie.write("train.py", "test ! -e /usr/bin/apt");
        sortie.write("plot.py", "test -e /built");
        sortie.write("env/Dockerfile", "FROM " + testbed("TESTBED_IMAGE") + "\nCOPY Dockerfile /built\n");
        sortie.experiment(Example.first("docs/containers.md", "yaml")
                .with("pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime", testbed("TESTBED_IMAGE"))
                .with("gpus: 1, memory: 8GB", "memory: 1GB")
                .with("python", "sh")
                .local());
        assertThat(sortie.finish(0).counts().succeeded()).isEqualTo(2);

        system("docker tag $TESTBED_IMAGE busybox:1.37");
        sortie.experiment(Example.first("docs/coming-from.md", "yaml").local());
        assertThat(sortie.finish(0).counts().succeeded()).isEqualTo(2);
    }

    @Test
    void remoteFiles() throws IOException {
        Path weights = Files.writeString(sortie.shared.resolve("w.bin"), "test");
        String bucket = bucket("images/a.png", sortie.write("a.png", "image\n"));
        S3.put(bucket + "/shared/corpus.tar.gz", corpusArchive());
        Files.writeString(
                Files.createDirectory(sortie.shared.resolve("model.git")).resolve("train.py"),
                "open('model.bin', 'w').writelines(open(f).read() for f in ('images/a.png', 'corpus/words', 'weights.bin'))");
        system("cd " + sortie.shared
                + "/model.git; git init -q; git add .; git -c user.name=t -c user.email=t commit -qm t; git tag v2");
        try (var web = new Web()) {
            web.files.put("/w.bin", weights);
            sortie.environment.put("LAKE_KEY", testbed("AWS_SECRET_ACCESS_KEY"));
            sortie.run("server", "stop").ok();
            sortie.configure(Example.all("docs/remote-files.md", "yaml")
                    .get(1)
                    .with("lab-data", bucket)
                    .with("region: eu-west-1", "endpoint: '" + testbed("AWS_ENDPOINT_URL_S3") + "'")
                    .with("AKIA...", testbed("AWS_ACCESS_KEY_ID"))
                    .with("https://files.example.org", web.url(""))
                    .with("~/.web-token", weights)
                    .local());
            sortie.experiment(Example.first("docs/remote-files.md", "yaml")
                    .with("lab-data", bucket)
                    .with("https://example.org/w.bin", web.url("/w.bin"))
                    .with("https://example.org/lab", "file://" + sortie.shared)
                    .local());
            assertThat(S3.get(bucket + "/shared/models/" + sortie.finish(0).id() + "/train/model.bin"))
                    .isEqualTo("image\npacked\ntest");
        }
    }

    @Test
    void datasets() throws IOException {
        String bucket = bucket("corpus/remote", sortie.write("remote", "remote"));
        try (var web = new Web()) {
            web.files.put("/c.tgz", corpusArchive());
            sortie.write("corpus/local", "local");
            String version = sortie.run("data", "add", "corpus", "corpus", "--json")
                    .ok()
                    .json()
                    .at("/versions/0/version")
                    .asText();
            Harness.Done done = commands("docs/catalogue.md")
                    .with("s3://bucket", "s3://" + bucket)
                    .with("https://example.org", web.url(""))
                    .with("3fa9", version.substring(0, 4))
                    .run(sortie);
            assertThat(done.out()).endsWith("\nwords\n");
            assertThat(sortie.folder.resolve("copy/local")).hasContent("local");
        }
    }

    @Test
    void notebooks() {
        sortie.hold("tb-slurm");
        String login = ssh() + ", grace: 1s, login_command: 'PATH=$PATH:" + testbed("TESTBED_JUPYTER") + "'";
        sortie.configure(config("docs/ssh.md")
                        .with("[gpu1, gpu2]", "[tb-one], cpus: 2, gpus: [0], " + login)
                        .local() + "  cluster: {type: slurm, host: tb-slurm, poll: 1s, idle: 0s, grace: 1s, " + ssh()
                + "}\n");
        sortie.write("corpus/words", "words");
        sortie.run("data", "add", "corpus", "corpus").ok();
        commands("docs/notebooks.md")
                .with("module load jupyter", "PATH=$PATH:" + testbed("TESTBED_JUPYTER"))
                .with("tensorboard --logdir runs --host $SORTIE_HOST --port", "python3 -m http.server -b $SORTIE_HOST")
                .run(sortie);
        List<RunSummary> runs = sortie.api().runs(3);
        assertThat(runs)
                .extracting(RunSummary::state)
                .containsExactly(RunState.CANCELLED, RunState.RUNNING, RunState.RUNNING);
        runs.stream().skip(1).forEach(it -> sortie.run("cancel", it.id().text()).ok());
        until(() -> Harness.on("tb-slurm", "squeue -h").isEmpty());
    }

    @Test
    void aServerForTeams() {
        sortie.hold("tb-docker");
        sortie.moveTo(sortie.newHome());
        TeamServer.certify(sortie.shared);
        int port = Harness.freePort();
        sortie.configure(config("docs/teams.md")
                .with("0.0.0.0", "127.0.0.1")
                .with("8800", port)
                .with("/etc/sortie", sortie.shared)
                .with("[gpu1, gpu2]", "[tb-docker], " + ssh())
                .local());
        sortie.experiment(
                "steps: {s: {image: '" + testbed("TESTBED_IMAGE") + "', run: echo hello > out, outputs: [out]}}");
        commands("docs/teams.md")
                .with("sortie server ", "sortie server start")
                .with("sortie admin user add ann --team vision", "token=$(sortie admin user add ann --team vision)")
                .with(
                        "sortie login https://sortie.example.org:8800",
                        "SORTIE_HOME=" + sortie.newHome()
                                + "; echo $token | sortie login --ca $SHARED/cert.pem https://localhost:" + port)
                .run(sortie);
        assertThat(system("cat " + sortie.folder + "/sortie-results/*/s/out")).isEqualTo("hello");
        sortie.moveTo(sortie.newHome());
    }
}
