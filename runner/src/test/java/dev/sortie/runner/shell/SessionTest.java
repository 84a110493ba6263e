package dev.sortie.runner.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class SessionTest {
    /** Says more on standard error than a pipe holds. */
    private static final ShellTransport NOISY_LOGIN =
            () -> new ProcessBuilder("bash", "-c", "seq 100000 >&2; exec bash --noprofile --norc").start();

    @Test
    void lastScriptIsBlamedForItsOwnWordsHoweverMuchItAndTheLoginSay() throws IOException {
        try (var session = new Session(NOISY_LOGIN)) {
            assertThat(new String(session.run("echo hello"), UTF_8)).isEqualTo("hello\n");
            assertThatThrownBy(() ->
                            session.stream("seq 50000 >&2; echo 'kein Platz für mehr' >&2; false", out -> {}, in -> {}))
                    .isInstanceOf(Session.Failed.class)
                    .hasMessage("50000; kein Platz für mehr");
        }
    }

    @Test
    void loginIsNotBlamedForASilentFailure() throws IOException {
        try (var session = new Session(NOISY_LOGIN)) {
            assertThatThrownBy(() -> session.stream("false", out -> {}, in -> {}))
                    .hasMessage("it failed without a message");
        }
    }

    @Test
    void lostConnectionIsExplainedByWhatCameAfterTheLogin() throws IOException {
        ShellTransport cut =
                () -> new ProcessBuilder("bash", "-c", "bash --noprofile --norc; echo 'Broken pipe' >&2").start();
        try (var session = new Session(cut)) {
            assertThatThrownBy(() -> session.run("exit")).hasMessage("Broken pipe");
        }
    }

    @Test
    void failedLoginGivesItsReason() {
        ShellTransport refused =
                () -> new ProcessBuilder("bash", "-c", "echo 'Session open refused by peer' >&2").start();
        assertThatThrownBy(() -> new Session(refused)).isInstanceOf(Session.Refused.class);
    }
}
