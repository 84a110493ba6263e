package dev.sortie.cli.show;

import dev.sortie.client.CatalogueClient;
import dev.sortie.client.ReconnectPolicy;
import dev.sortie.model.api.Operation;
import dev.sortie.model.state.RunState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Shows the progress of a download or a pull until it ends. */
public final class OperationFollower {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration BETWEEN_LINES = Duration.ofSeconds(5);

    private OperationFollower() {}

    public static Operation follow(
            Operation started, CatalogueClient client, Terminal terminal, ReconnectPolicy reconnect) {
        terminal.note(
                "Started " + started.id() + "; after Ctrl-C it goes on, until 'sortie cancel " + started.id() + "'");
        Instant printedAt = Instant.EPOCH;
        Operation now = started;
        while (now.state() == RunState.RUNNING) {
            String line = "  " + now.subject() + (now.bytes() == 0 ? "" : ": " + now.progress());
            if (terminal.canDraw()) {
                terminal.draw(List.of(Terminal.plain(line)));
            } else if (now.bytes() > 0 && printedAt.plus(BETWEEN_LINES).isBefore(Instant.now())) {
                terminal.note(line);
                printedAt = Instant.now();
            }
            LockSupport.parkNanos(POLL.toNanos());
            now = reconnect.outlast(() -> client.operation(started.id()));
        }
        return now;
    }

    public static String describe(Operation it) {
        return it.id() + " (" + it.subject() + ") "
                + switch (it.state()) {
                    case RUNNING -> "is under way" + (it.bytes() == 0 ? "" : ": " + it.progress());
                    case SUCCEEDED -> "succeeded in " + ShortForms.between(it.submittedAt(), it.endedAt());
                    case FAILED -> "failed: " + it.failure();
                    case CANCELLED -> "was cancelled";
                };
    }
}
