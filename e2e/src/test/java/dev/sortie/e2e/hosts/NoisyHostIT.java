package dev.sortie.e2e.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.kit.PoolContract;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on a host whose login prints greetings and warnings, and whose tar is BSD's. */
@Tag("testbed")
@Tag("variant")
class NoisyHostIT extends PoolContract {
    @RegisterExtension
    static final Harness sortie = new Harness(() -> Harness.lab("tb-noisy", "cpus: 2, gpus: [0, 1]"));

    NoisyHostIT() {
        super(sortie, "lab");
    }

    @Test
    @Tag("long")
    void outputsArriveWhoseNamesAloneFillAReply() {
        sortie.run("server", "stop").ok();
        sortie.environment.put("SORTIE_JAVA_OPTS", "-Xmx600m");
        String deep = ("x".repeat(199) + "/").repeat(17);
        experiment("s: {run: 'mkdir -p d/%1$s; cd d/%1$s; touch {1..24000}', outputs: [d]}".formatted(deep));
        sortie.finish(0);
        assertThat(out("s/d/" + deep).toFile().list()).hasSize(24_000);
    }

    @Test
    void anOutputWithHolesArrivesWhole() throws IOException {
        experiment("s: {run: 'truncate -s 9M a; echo end | tee z >> a', outputs: [a, z]}");
        sortie.finish(0);
        assertThat(Files.readString(out("s/a"))).isEqualTo("\0".repeat(9 << 20) + "end\n");
        assertThat(out("s/z")).hasContent("end");
    }
}
