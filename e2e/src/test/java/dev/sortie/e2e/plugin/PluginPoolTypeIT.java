package dev.sortie.e2e.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.kit.PoolContract;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A pool type and an importer from a jar that is built against the public classes alone. */
@Tag("variant")
class PluginPoolTypeIT extends PoolContract {
    static final Path INSTALLER = Harness.ROOT.resolve("examples/plugin/install.sh");

    @RegisterExtension
    static final Harness sortie =
            new Harness(() -> "pools:\n  lab: {type: inventory, file: hosts.txt, grace: 1s}\n").withPlugin(INSTALLER);

    PluginPoolTypeIT() {
        super(sortie, "lab");
    }

    @BeforeAll
    static void listThisMachine() throws IOException {
        Files.writeString(sortie.home.resolve("hosts.txt"), "localhost 2 2\n");
    }

    @Test
    void itsOwnKeysAndChecksShow() {
        assertThat(sortie.run("check", "lab").out()).contains("hosts.txt lists 1", "work folder");
        sortie.configure("pools: {lab: {type: inventory, fil: hosts.txt}}");
        assertThat(sortie.run("pools").exits(2).err()).contains("config.yaml:1", "did you mean 'file'");
    }

    @Test
    void aRunningTaskGoesOnWhenItsPoolBecomesOneOfThisType() {
        String config = Harness.unchecked(() -> Files.readString(sortie.home.resolve("config.yaml")));
        sortie.configure("pools: {lab: {type: local, cpus: 2}}");
        RunId first = sortie.submit("--pool", "lab", "--", "echo once >> $SHARED/ran; " + Harness.gate("go"));
        Harness.until(() -> sortie.counts(first).running() == 1);

        sortie.configure(config);
        sortie.run("run", "--pool", "lab", "--gpus", "1", "--", "true").ok();

        sortie.open("go");
        sortie.run("wait", first.text()).ok();
        assertThat(sortie.lines("ran")).containsExactly("once");
    }

    @Test
    void theImportersFilesAreRunAndImported() {
        sortie.write(
                "commands.json",
                "{\"commands\": [\"echo one >> $SHARED/ran\", \"echo two >> $SHARED/ran\"], \"owner\": \"me\"}");
        sortie.run("run", "commands.json", "--pool", "lab").ok();
        assertThat(sortie.lines("ran")).containsExactlyInAnyOrder("one", "two");
        Harness.Done imported = sortie.run("import", "commands.json").ok();
        assertThat(imported.out()).contains("tasks:", "echo two");
        assertThat(imported.out() + imported.err()).as("what it does not carry").contains("owner");
    }
}
