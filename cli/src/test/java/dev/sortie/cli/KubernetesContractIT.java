package dev.sortie.cli;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on a real cluster, in busybox, as a user who is not root, with only the shipped role. */
@Tag("testbed")
class KubernetesContractIT extends TaskContract {
    @RegisterExtension
    static final Namespace namespace = new Namespace();

    @RegisterExtension
    static final Sortie sortie = new Sortie(KubernetesContractIT::config);

    KubernetesContractIT() {
        super(sortie, "k");
    }

    /** The cap keeps tasks in the order that the contract's gates expect. */
    private static String config() {
        return namespace.config(sortie.shared, "max_tasks: 2, run_as: 1000");
    }

    @Override
    int tasksPerCrash() {
        return 2;
    }

    @AfterAll
    static void nothingIsLeft() {
        namespace.awaitEmpty();
    }
}
