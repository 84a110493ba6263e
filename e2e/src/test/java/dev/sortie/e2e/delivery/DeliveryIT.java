package dev.sortie.e2e.delivery;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DeliveryIT extends DeliveryContract {
    @RegisterExtension
    static final Harness sortie = new Harness(() -> Harness.CONFIG.replace("cpus: 2", "cpus: 4"));

    DeliveryIT() {
        super(sortie);
    }

    @Override
    Harness.Done command(String... arguments) {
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
}
