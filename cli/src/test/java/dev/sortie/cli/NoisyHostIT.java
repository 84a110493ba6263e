package dev.sortie.cli;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on a host whose login prints greetings and warnings. */
@Tag("testbed")
@Tag("variant")
class NoisyHostIT extends PoolContract {
    @RegisterExtension
    static final Sortie sortie = new Sortie(() -> Sortie.lab("tb-noisy", "cpus: 2, gpus: [0, 1]"));

    NoisyHostIT() {
        super(sortie, "lab");
    }
}
