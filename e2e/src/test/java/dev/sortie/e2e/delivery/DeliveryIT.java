package dev.sortie.e2e.delivery;

import static dev.sortie.kit.Sortie.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.delivery.ResultsFolder;
import dev.sortie.kit.Sortie;
import dev.sortie.model.RunId;
import dev.sortie.model.state.RunState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DeliveryIT extends DeliveryContract {
    @RegisterExtension
    static final Sortie sortie = new Sortie(() -> Sortie.CONFIG.replace("cpus: 2", "cpus: 4"));

    DeliveryIT() {
        super(sortie);
    }

    @Override
    Sortie.Done command(String... arguments) {
        return sortie.run(arguments);
    }

    @Test
    void aCancelledSweepOfMillionsLeavesASmallTable() throws IOException {
        RunId run = sortie.submit("--out", "out", "--matrix", "i=1..10000000", "--", "test $i = 1 || sleep 600");
        until(() -> sortie.counts(run).succeeded() == 1);
        sortie.run("cancel", "last").ok();
        sortie.run("wait").exits(1);
        assertThat(Files.readAllLines(file("out/results.csv"))).hasSize(2);
        sortie.run("pull", "--zip", "--out", "all.zip").ok();
        assertThat(Files.size(file("all.zip"))).isLessThan(10_000);
    }

    /** A pipe that nobody writes to stands for a disk that does not answer. */
    @Test
    void aRunWhoseDeliveryHangsHoldsUpNoOther() throws IOException {
        Path claim = Files.createDirectory(file("slow")).resolve(ResultsFolder.CLAIM);
        Sortie.system("mkfifo " + claim);
        RunId slow = sortie.submit("--out", "slow", "--", "true");
        until(() -> sortie.counts(slow).succeeded() == 1);
        sortie.finish(0, "--output", "o", "--", "touch o");
        assertThat(sortie.api().run(slow.text()).state()).isEqualTo(RunState.RUNNING);
        Sortie.system("exec 3>" + claim + "; rm " + claim);
        until(() -> file("slow/results.csv").toFile().exists());
    }

    @Test
    void whatARunReplacedGoesWithTheRun() throws IOException {
        Files.write(sortie.write("case/o", ""), new byte[1_000_000]);
        String id = run(0, "--folders", "case", "--output", "o", "--", "echo small > o");
        assertThat(sortie.api().gc(null).bytes()).isLessThan(1_000_000);
        sortie.run("rm", id).ok();
        assertThat(sortie.api().gc(null).bytes()).isGreaterThan(1_000_000);
    }
}
