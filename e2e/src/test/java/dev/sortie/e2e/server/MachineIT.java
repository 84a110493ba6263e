package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Needs root, to mount a small disk and to play a second host, and LAMMPS. */
@Tag("testbed")
class MachineIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void lammpsLogsComeBackIntoTheirFolders() throws IOException {
        sortie.copyExample("lammps");
        sortie.finish(0);
        assertThat(Disk.list(sortie.folder.resolve("cases")))
                .hasSize(20)
                .allSatisfy(folder -> assertThat(folder.resolve("log.lammps"))
                        .content()
                        .contains(
                                "variable temperature equal "
                                        + folder.getFileName().toString().substring(1),
                                "Total wall time"));
    }

    @Test
    void outputsThatTheStoresDiskCantTakeHoldUpNoOtherTask() throws Exception {
        Path usual = sortie.home;
        Path disk = sortie.newHome();
        Harness.system("mount -t tmpfs -o size=200m tmpfs " + disk);
        try {
            sortie.moveTo(sortie.newHome());
            sortie.configure(Harness.lab("tb-one", "cpus: 2") + "store: {path: " + disk + "/store}");
            for (String pool : List.of("local", "lab")) {
                Harness.system("fallocate -l 100m " + disk + "/filler");
                RunId run = sortie.submit(
                        "--pool",
                        pool,
                        "--matrix",
                        "mb=300,50,0",
                        "--output",
                        "o",
                        "--",
                        "head -c ${mb}M /dev/zero > o");
                until(() -> sortie.counts(run).ended() == 2
                        && String.join("", sortie.api().run("last").problems())
                                .contains("the outputs of main.2 wait on their node"));
                assertThat(sortie.api().task(run, "main.1").view().failure().message())
                        .contains("too large to store", "300 MB");
                sortie.run("run", "--pool", pool, "--", "true").ok();
                Files.delete(disk.resolve("filler"));
                sortie.run("wait", run.text()).exits(1);
                assertThat(sortie.counts(run).succeeded()).isEqualTo(2);
                sortie.run("gc", "--older-than", "0s").ok();
            }
        } finally {
            sortie.moveTo(usual);
            Harness.system("umount --lazy " + disk);
        }
    }

    @Test
    void aFullDiskIsNamedPausesDispatchAndWorkResumesByItself() throws Exception {
        Path usual = sortie.home;
        Path disk = sortie.newHome();
        Harness.system("mount -t tmpfs -o size=100m tmpfs " + disk);
        try {
            sortie.moveTo(disk);
            RunId run = sortie.submit(
                    "--matrix",
                    "i=1..12",
                    "--output",
                    "o",
                    "--out",
                    "out",
                    "--",
                    "echo $i > o; echo $i >> $SHARED/ran; " + Harness.gate("go"));
            until(() -> sortie.lines("ran").size() == 2 && sortie.counts(run).running() == 2);
            Harness.system("cat /dev/zero > " + disk + "/filler || true");
            sortie.open("go");
            until(() -> String.join("", sortie.api().run("last").problems())
                    .contains("the disk that holds " + disk + " is full"));
            assertThat(sortie.run("run", "--", "true").exits(3).err()).contains("is full");
            long pid = sortie.address().server().pid();
            Files.delete(disk.resolve("filler"));
            sortie.run("wait").ok();
            assertThat(sortie.address().server().pid()).isEqualTo(pid);
            assertThat(sortie.lines("ran")).hasSize(12).doesNotHaveDuplicates();
            assertThat(Disk.list(sortie.folder.resolve("out/main"))).hasSize(12);
        } finally {
            Files.deleteIfExists(disk.resolve("filler"));
            sortie.moveTo(usual);
            Harness.system("umount --lazy " + disk);
        }
    }

    @Test
    void ofTwoHostsThatStartAtOnceOneGetsTheHome() {
        Path usual = sortie.home;
        sortie.home = sortie.newHome();
        Function<String, List<String>> on =
                host -> List.of("unshare", "--uts", "sh", "-c", "hostname " + host + " && exec \"$@\"", "sh");
        List<Harness.Started> both = Stream.of("login1", "login2")
                .map(host -> sortie.start(on.apply(host), "run", "--", "hostname"))
                .toList();
        List<Harness.Done> done = both.stream()
                .map(Harness.Started::done)
                .sorted(Comparator.comparing(Harness.Done::code))
                .toList();
        String winner = done.get(0).ok().out().strip();
        sortie.start(on.apply(winner), "server", "stop").done().ok();
        sortie.home = usual;
        assertThat(done.get(1).exits(3).err()).contains("belongs to the host " + winner);
    }
}
