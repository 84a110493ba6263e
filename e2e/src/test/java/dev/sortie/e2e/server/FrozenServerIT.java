package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Home;
import dev.sortie.kit.Harness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A real server that a signal has stopped, and commands that go through the real launcher. */
class FrozenServerIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    private ProcessHandle server;

    @BeforeEach
    void startServerWithItsShortcut() {
        sortie.environment.put("SORTIE_JAVA_OPTS", "-Xmx800m");
        sortie.run("server", "start").ok();
        server = ProcessHandle.of(sortie.address().server().pid()).orElseThrow();
    }

    @AfterEach
    void leaveNothingFrozen() {
        if (server.isAlive()) {
            Harness.system("kill -CONT " + server.pid() + " || true");
        }
    }

    private static Harness.Started launch(String... arguments) {
        return sortie.start(List.of(), arguments);
    }

    private void saysFrozen(Harness.Started command) {
        assertThat(command.done().exits(3).err())
                .contains("(pid " + server.pid() + ") is frozen", "sortie server stop");
    }

    @Test
    void commandsSaySoAndStoppingItLosesNoTask() {
        Harness.Started following =
                launch("run", "--matrix", "i=1..2", "--", "echo $i >>$SHARED/ledger; " + gate("go"));
        until(() -> sortie.lines("ledger").size() == 2
                && Files.readString(following.err()).contains("Run echo-"));
        Harness.system("kill -STOP " + server.pid());
        List.of(following, launch("ps"), launch("server", "status")).forEach(this::saysFrozen);

        assertThat(launch("server", "stop").done().ok().out()).contains("has stopped");
        assertThat(server.info().command()).isEmpty();
        sortie.open("go");
        sortie.run("wait").ok();
        assertThat(sortie.lines("ledger")).containsExactlyInAnyOrder("1", "2");
    }

    @Test
    void oneThatFrozeWithoutAnAddressIsFoundByItsLock() throws IOException {
        Harness.system("kill -STOP " + server.pid());
        Files.delete(new Home(sortie.home).addressFile());
        saysFrozen(launch("ps"));
        launch("server", "stop").done().ok();
        assertThat(server.info().command()).isEmpty();
    }

    @Test
    void anotherProcessOfThatNumberIsNeverKilled() throws IOException {
        Process other = new ProcessBuilder("sleep", "600").start();
        Path file = new Home(sortie.home).addressFile();
        String address = Files.readString(file);
        try {
            Harness.system("kill -STOP " + server.pid() + " " + other.pid());
            Files.writeString(file, address.replace("\"pid\":" + server.pid(), "\"pid\":" + other.pid()));
            assertThat(launch("server", "stop").done().exits(3).err()).contains("is not that server");
            assertThat(other.isAlive()).isTrue();
        } finally {
            other.destroyForcibly();
            Files.writeString(file, address);
        }
        launch("server", "stop").done().ok();
    }
}
