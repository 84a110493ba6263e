package dev.sortie.kit;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.model.RunId;
import dev.sortie.model.Shell;
import dev.sortie.model.api.PoolView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What must hold on every real batch scheduler, on top of what holds on every pool. */
public abstract class BatchContract extends PoolContract {
    /**
     * A cluster of the test bed.
     *
     * @param keys what the pool needs for jobs to get GPUs
     * @param status a command that prints nothing when the user has no job
     */
    public record Cluster(
            String type, String host, String sshConfig, String keys, String submit, String status, String cancel) {
        public String pool(String name, String more) {
            return "  " + name + ": {type: " + type + ", host: " + host + ", ssh_config: " + Harness.testbed(sshConfig)
                    + ", poll: 1s, idle: 1s, disk_delay: 0s, grace: 1s, " + more + "}\n";
        }

        public String config() {
            return "pools:\n" + pool("c", "cpus: 2, gpus: 2, max_jobs: 1, " + keys);
        }

        public String run(String script) {
            return Harness.system("ssh -F " + Harness.testbed(sshConfig) + " " + host + " " + Shell.quote(script));
        }
    }

    private final Harness sortie;
    private final Cluster cluster;

    public BatchContract(Harness sortie, Cluster cluster) {
        super(sortie, "c");
        this.sortie = sortie;
        this.cluster = cluster;
    }

    @Override
    List<String> whyNoGpuIsFree(RunId run) {
        return List.of("waits for a job of pool 'c'", "1 job running, with 2 tasks", "all that 'max_jobs' allows");
    }

    /** The last test's job may have one slot, and no second job is allowed. */
    @Override
    void awaitWholePool() {
        awaitEmptyQueue();
    }

    public void awaitEmptyQueue() {
        until(() -> cluster.run(cluster.status()).isEmpty());
    }

    @Test
    @Tag("costly")
    void theLammpsExampleLeavesALogInEachFolder() throws IOException {
        sortie.copyExample("lammps");
        // Open MPI would look for a network interface, and the test bed's clusters have none.
        sortie.configure("pools:\n"
                + cluster.pool("c", "cpus: 2, max_jobs: 1, login_command: export OMPI_MCA_ess_singleton_isolated=1"));
        sortie.finish(0, "--pool", "c");
        assertThat(Disk.list(sortie.folder.resolve("cases")))
                .isNotEmpty()
                .allSatisfy(it -> assertThat(it.resolve("log.lammps")).content().contains("Total wall time"));
    }

    @Test
    void whatIsPurgedWhileTasksWaitIsStagedAgain() {
        awaitEmptyQueue();
        IntStream.range(0, 80).forEach(it -> sortie.write("shared/" + it, "shared " + it));
        IntStream.rangeClosed(1, 9).forEach(it -> sortie.write("cases/" + it + "/own", "own"));
        sortie.write("data/set", "set");
        experiment("""
                s:
                  folders: cases/*
                  resources: {cpus: 2}
                  inputs: {shared: shared, data: {source: data, read_only: true}}
                  outputs: [seen]
                  run: |
                    i=${folder#*/}; echo "$i ${PWD%/work/*}" >> "$SHARED/started"
                    until test -e "$SHARED/go$i"; do sleep 0.1; done
                    (ls shared; ls own data/set) 2>/dev/null | wc -l > seen
                """);
        RunId run = sortie.submit();
        until(() -> sortie.lines("started").size() == 1);
        String site = sortie.lines("started").get(0).split(" ")[1];
        cluster.run("cd " + site + " && rm work/" + run + "/[2-3]/own work/" + run + "/shared/*/files/shared/1?");
        // The first task's slot has its copy, and needs the template only once that copy lacks something.
        cluster.run(
                "cd " + site + " && rm work/" + run + "/1/shared/0 && echo -n shared 0 > work/" + run + "/1/shared/0");
        IntStream.rangeClosed(1, 4).forEach(it -> sortie.open("go" + it));
        until(() -> sortie.lines("started").stream().anyMatch(it -> it.matches("[5-9] .*")));

        cluster.run("chmod -R u+w " + site + " && mv " + site + " " + site + ".gone && rm -rf " + site + ".gone");
        IntStream.rangeClosed(5, 9).forEach(it -> sortie.open("go" + it));
        sortie.run("wait").ok();
        IntStream.rangeClosed(1, 9)
                .forEach(it -> assertThat(sortie.folder.resolve("cases/" + it + "/seen"))
                        .hasContent("82"));
        assertThat(sortie.api().task(run, "s.2").attempts().get(0).failure().message())
                .contains("was lost", "deleted from the node");
    }

    /** Puts commands before the scheduler's own that misbehave on a signal. */
    private String withFaultyCommands() throws IOException {
        Path bin = Files.createDirectory(sortie.shared.resolve("bin"));
        String status = cluster.status().split(" ")[0];
        Disk.publish(bin.resolve(cluster.submit()), 0755, """
                #!/bin/bash
                mkdir %s/dropped 2>/dev/null || exec /usr/bin/%2$s "$@"
                /usr/bin/%2$s "$@" >/dev/null
                echo '%2$s: error: Socket timed out on send/recv operation' >&2; exit 1
                """.formatted(sortie.shared, cluster.submit()));
        Disk.publish(bin.resolve(status), 0755, """
                #!/bin/bash
                test -e %1$s/down && echo failed >>%1$s/polls && echo 'Unable to contact the controller' >&2 && exit 1
                test -e %1$s/blank && echo blank >>%1$s/polls && echo '<job_info></job_info>' && exit 0
                exec /usr/bin/%2$s "$@"
                """.formatted(sortie.shared, status));
        return "login_command: 'export PATH=" + bin + ":$PATH'";
    }

    @Test
    void everyFolderGetsItsResultOnceThroughFaultsAndTheQueueEndsEmpty() throws IOException {
        int folders = 240;
        awaitEmptyQueue();
        sortie.configure("pools:\n" + cluster.pool("c", "cpus: 2, max_jobs: 12, " + withFaultyCommands()));
        IntStream.rangeClosed(1, folders).forEach(i -> sortie.write("cases/" + i + "/in", Integer.toString(i)));
        experiment("""
                s:
                  folders: cases/*
                  run: |
                    i=$(<in); until test -e "$SHARED/upto$((i / 60))"; do sleep 0.2; done
                    cp in out; echo $i >> "$SHARED/ledger"
                  outputs: [out]
                """);
        sortie.open("upto0");
        RunId run = sortie.submit();
        until(() -> sortie.counts(run).succeeded() == 59
                && jobs().size() >= 10
                && jobs().stream().allMatch(it -> it.id() != null));
        assertThat(sortie.shared.resolve("dropped")).exists();

        until(() -> jobs().stream().anyMatch(it -> it.holders().size() == 2));
        PoolView.JobView victim = jobs().stream()
                .filter(it -> it.holders().size() == 2)
                .findFirst()
                .orElseThrow();
        String evicted = victim.holders().get(0).split("/")[1];
        cluster.run(cluster.cancel() + " " + victim.id());
        until(() -> sortie.api().task(run, evicted).attempts().get(0).failure() != null);
        assertThat(sortie.api().task(run, evicted).attempts().get(0).failure().message())
                .contains("its job " + victim.id());

        // The two evicted tasks are now at the back of the queue.
        sortie.open("down");
        sortie.open("upto1");
        until(() -> sortie.lines("polls").size() >= 3 && sortie.counts(run).succeeded() >= 117);
        assertThat(sortie.run("why", "last", "s.240").ok().out()).contains("status can't be read", "Unable to contact");
        sortie.open("blank");
        Files.delete(sortie.shared.resolve("down"));
        until(() -> Collections.frequency(sortie.lines("polls"), "blank") >= 4);
        Files.delete(sortie.shared.resolve("blank"));

        sortie.killServer();
        sortie.open("upto2");
        until(() -> sortie.lines("ledger").size() >= 177);
        sortie.run("server", "start").ok();
        sortie.open("upto3");
        sortie.open("upto4");
        sortie.run("wait").ok();
        assertThat(sortie.lines("ledger")).hasSize(folders).doesNotHaveDuplicates();
        IntStream.rangeClosed(1, folders)
                .forEach(i ->
                        assertThat(sortie.folder.resolve("cases/" + i + "/out")).hasContent(Integer.toString(i)));
        assertThat(IntStream.rangeClosed(1, folders)
                        .filter(i -> sortie.api().task(run, "s." + i).attempts().size() > 1))
                .hasSize(2);
        awaitEmptyQueue();
    }

    List<PoolView.JobView> jobs() {
        return sortie.api().pools().get(0).jobs();
    }
}
