package dev.sortie.e2e.hosts;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.kit.PoolContract;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on a plain host. */
@Tag("testbed")
class PlainHostIT extends PoolContract {
    @RegisterExtension
    static final Harness sortie = new Harness(() -> Harness.lab("tb-one", "cpus: 2, gpus: [0, 1]"));

    PlainHostIT() {
        super(sortie, "lab");
    }

    @Test
    void gcNamesAWorkspaceThatItCannotRemove() {
        Path site = sortie.shared.resolve("site");
        sortie.configure(Harness.lab("tb-one", "work_dir: '" + site + "'"));
        sortie.finish(1, "--pool", "lab", "--", "exit 1");
        String workspace = "$(find " + site + " -path '*/failed/main.1' 2>/dev/null)";
        until(() -> !Harness.system("echo " + workspace).isEmpty());
        Harness.system("cd " + workspace + " && mkdir roots && touch roots/file");
        until(() ->
                sortie.run("gc").err().matches("(?s).*yourself: tb-one:.*/main.1/roots/file': Permission denied.*"));
        Harness.system("cd " + workspace + " && rm -r roots");
        assertThat(sortie.api().gc(null).workspaces()).isOne();
    }
}
