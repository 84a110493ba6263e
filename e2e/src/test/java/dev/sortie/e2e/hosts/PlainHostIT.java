package dev.sortie.e2e.hosts;

import static dev.sortie.kit.Sortie.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.PoolContract;
import dev.sortie.kit.Sortie;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on a plain host. */
@Tag("testbed")
class PlainHostIT extends PoolContract {
    @RegisterExtension
    static final Sortie sortie = new Sortie(() -> Sortie.lab("tb-one", "cpus: 2, gpus: [0, 1]"));

    PlainHostIT() {
        super(sortie, "lab");
    }

    @Test
    void gcNamesAWorkspaceThatItCannotRemove() {
        Path site = sortie.shared.resolve("site");
        sortie.configure(Sortie.lab("tb-one", "work_dir: '" + site + "'"));
        sortie.finish(1, "--pool", "lab", "--", "exit 1");
        String workspace = "$(find " + site + " -path '*/failed/main.1' 2>/dev/null)";
        until(() -> !Sortie.system("echo " + workspace).isEmpty());
        Sortie.system("cd " + workspace + " && mkdir roots && touch roots/file");
        until(() ->
                sortie.run("gc").err().matches("(?s).*yourself: tb-one:.*/main.1/roots/file': Permission denied.*"));
        Sortie.system("cd " + workspace + " && rm -r roots");
        assertThat(sortie.api().gc(null).workspaces()).isOne();
    }
}
