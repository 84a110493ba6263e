package dev.sortie.model.state;

import dev.sortie.model.Spelling;
import java.util.Locale;

/** Where a run stands. */
public enum RunState {
    RUNNING,
    SUCCEEDED,
    FAILED,
    CANCELLED;

    public static RunState parse(String text) {
        return Spelling.choice(text, values(), "a run's state");
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
