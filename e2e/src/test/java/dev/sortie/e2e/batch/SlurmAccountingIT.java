package dev.sortie.e2e.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("testbed")
@Tag("variant")
class SlurmAccountingIT extends SlurmContract {
    static final Cluster CLUSTER = slurm("TESTBED_ACCOUNTING_SSH_CONFIG");

    @RegisterExtension
    static final Harness sortie = new Harness(CLUSTER::config);

    SlurmAccountingIT() {
        super(sortie, CLUSTER);
    }

    @Test
    void checkValidatesThePartitionAndTheAccount() {
        sortie.configure("pools:\n" + CLUSTER.pool("c", "account: research") + CLUSTER.pool("wrong", "account: nobody")
                + CLUSTER.pool("typo", "partition: gpus"));
        awaitEmptyQueue();
        sortie.run("check", "c").ok();
        assertThat(sortie.run("check", "wrong").exits(1).out()).containsPattern("FAILED job .*Invalid account");
        assertThat(sortie.run("check", "typo").exits(1).out())
                .contains("there is no partition 'gpus'; did you mean 'gpu'?");
    }
}
