package dev.sortie.cli.show;

import dev.sortie.model.Quantities;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** One line with the bytes and the rate of a transfer. It is redrawn on a terminal, and otherwise printed now and then. */
final class ProgressLine {
    private static final long NANOS_PER_FRAME = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long NANOS_PER_LINE = TimeUnit.SECONDS.toNanos(5);

    private final String label;
    private final Terminal terminal;
    private final LongSupplier nanos;
    private final long startedAt;
    private long dueAt;
    private boolean drawn;

    /** Unless it is to show {@code atOnce}, a short transfer shows nothing. */
    ProgressLine(String label, Terminal terminal, LongSupplier nanos, boolean atOnce) {
        this.label = label;
        this.terminal = terminal;
        this.nanos = nanos;
        startedAt = nanos.getAsLong();
        dueAt = startedAt + (atOnce ? 0 : terminal.canDraw() ? 2 * NANOS_PER_FRAME : NANOS_PER_LINE);
    }

    /** The total is 0 if unknown. */
    void show(long bytes, long total) {
        long now = nanos.getAsLong();
        if (now - dueAt < 0) {
            return;
        }
        String line = label;
        if (bytes > 0) {
            line += ": " + Quantities.formatTransfer(bytes, total, bytes, now - startedAt);
        }
        drawn = terminal.canDraw();
        dueAt = now + (drawn ? NANOS_PER_FRAME : NANOS_PER_LINE);
        if (drawn) {
            terminal.draw(List.of(Terminal.plain(line)));
        } else {
            terminal.note(line);
        }
    }

    void erase() {
        if (drawn) {
            terminal.draw(List.of());
        }
    }
}
