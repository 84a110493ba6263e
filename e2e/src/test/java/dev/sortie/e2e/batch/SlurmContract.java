package dev.sortie.e2e.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.BatchContract;
import dev.sortie.kit.Harness;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What must hold on Slurm, with and without accounting. */
abstract class SlurmContract extends BatchContract {
    private final Harness sortie;
    private final Cluster cluster;

    SlurmContract(Harness sortie, Cluster cluster) {
        super(sortie, cluster);
        this.sortie = sortie;
        this.cluster = cluster;
    }

    static Cluster slurm(String sshConfig) {
        return new Cluster("slurm", "tb-slurm", sshConfig, "partition: gpu", "sbatch", "squeue -h", "scancel");
    }

    @Test
    void srunSpansATaskOfTwoNodesAndStaysWithinAPackedOne() {
        sortie.configure("pools:\n" + cluster.pool("c", "cpus: 4"));
        experiment("""
                wide: {resources: {nodes: 2, ranks: 2}, run: srun hostname | sort > ranks, outputs: [ranks]}
                packed: {matrix: {i: 1..2}, resources: {ranks: 2}, run: srun hostname > ranks, outputs: [ranks]}
                """);
        sortie.finish(0);
        assertThat(out("wide/ranks")).hasContent("node1\nnode1\nnode2\nnode2");
        assertThat(List.of(out("packed/1/ranks"), out("packed/2/ranks")))
                .allSatisfy(it -> assertThat(it).content().matches("(node\\d\n)\\1"));
    }
}
