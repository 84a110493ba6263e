package dev.sortie.pools.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Shell;
import dev.sortie.runner.shell.ShellTransport;
import dev.sortie.runner.shell.Shells;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostFactsTest {
    @TempDir
    Path folder;

    @Test
    void readsThisMachine() throws IOException {
        HostFacts facts = look("");

        assertThat(facts.cores().size())
                .isGreaterThanOrEqualTo(Runtime.getRuntime().availableProcessors());
        assertThat(facts.memory()).isGreaterThanOrEqualTo(Runtime.getRuntime().maxMemory());
        assertThat(facts.freeDisk()).isBetween(1L, folder.toFile().getTotalSpace());
        assertThat(facts.missing()).isEmpty();
        assertThat(facts.seesHome()).isTrue();
    }

    @Test
    void asksOtherProgramsWhereThereIsNoProc() throws IOException {
        HostFacts facts = look("""
                sed() { return 1; }
                getconf() { echo 3; }
                sysctl() { echo 8589934592; }
                df() { printf '%s\\n' 'Filesystem 1024-blocks Used Available Capacity Mounted on' '/dev/disk1 900 200 700 23% /'; }
                """);

        assertThat(facts.cores()).containsExactly(0, 1, 2);
        assertThat(facts.memory()).isEqualTo(8L << 30);
        assertThat(facts.freeDisk()).isEqualTo(700 * 1024);
    }

    private HostFacts look(String standIns) throws IOException {
        try (Shells shells = new Shells(ShellTransport.LOCAL)) {
            return HostFacts.parse(shells.run(standIns + "cd " + Shell.quote(folder.toString()) + "\n" + HostLoad.SCRIPT
                    + HostFacts.script(folder, false)));
        }
    }
}
