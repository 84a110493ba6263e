package dev.sortie.cli;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on a host behind a jump host. */
@Tag("testbed")
@Tag("variant")
class JumpHostIT extends PoolContract {
    @RegisterExtension
    static final Sortie sortie = new Sortie(() -> Sortie.lab("tb-inner", "cpus: 2, gpus: [0, 1]"));

    JumpHostIT() {
        super(sortie, "lab");
    }
}
