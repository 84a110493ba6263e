package dev.sortie.e2e.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.kit.PoolContract;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on a host behind a jump host, which has BusyBox's tools and no Perl. */
@Tag("testbed")
@Tag("variant")
class JumpHostIT extends PoolContract {
    @RegisterExtension
    static final Harness sortie = new Harness(() -> Harness.lab("tb-inner", "cpus: 2, gpus: [0, 1]"));

    JumpHostIT() {
        super(sortie, "lab");
    }

    @Test
    void anUnreadableFolderIsNotLeftOutInSilence() {
        experiment("s: {run: 'mkdir -p d/e; touch d/a d/e/b; chmod 0 d/e', outputs: [d]}");
        assertThat(sortie.run("run").exits(1).err()).contains("left an output that can't be read (d/e/*)");
    }

    @Test
    void aWorkspaceTooDeepForAPathIsRemoved() {
        experiment("s: {run: 'mkdir d; for i in $(seq 50); do mkdir t; mv d t/%s; chmod a-w t/*; mv t d; done; false'}"
                .formatted("x".repeat(250)));
        sortie.run("gc").ok();
        sortie.finish(1);
        Harness.until(() -> sortie.api().gc(null).workspaces() > 0);
    }

    @Test
    void moreOutputsThanACommandLineHoldsAllArrive() {
        experiment("s: {run: 'mkdir d; for i in {1..1000}; do echo $i > d/$i-%s; done', outputs: [d]}"
                .formatted("x".repeat(200)));
        sortie.finish(0);
        assertThat(out("s/d").toFile().list()).hasSize(1000);
    }
}
