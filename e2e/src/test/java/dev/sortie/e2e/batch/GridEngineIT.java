package dev.sortie.e2e.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.BatchContract;
import dev.sortie.kit.Harness;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("testbed")
@Tag("variant")
class GridEngineIT extends BatchContract {
    static final Cluster CLUSTER =
            new Cluster("sge", "tb-sge", "TESTBED_SSH_CONFIG", "partition: all.q", "qsub", "qstat", "qdel");

    @RegisterExtension
    static final Harness sortie = new Harness(CLUSTER::config).holding("tb-sge");

    GridEngineIT() {
        super(sortie, CLUSTER);
    }

    @Test
    void whatNoQueueCouldHoldIsRefusedInTheSchedulersWords() {
        experiment("s: {run: 'true', resources: {gpus: 9}}");
        assertThat(sortie.run("run").exits(1).err()).contains("the scheduler refused its job", "no suitable queues");
    }
}
