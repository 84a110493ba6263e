package dev.sortie.scheduler;

import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Gathers what has been decided since the last pass. */
final class Outbox {
    private final List<Change> changes = new ArrayList<>();
    private final List<Effect> effects = new ArrayList<>();
    private final Set<ActiveRun> touched = new LinkedHashSet<>();

    void change(Change change) {
        changes.add(change);
    }

    void effect(Effect effect) {
        effects.add(effect);
    }

    void tell(Effect.Order order, Attempt attempt) {
        effects.add(new Effect.Tell(order, attempt));
    }

    /** Notes a run that may have ended. */
    void touch(ActiveRun run) {
        touched.add(run);
    }

    List<ActiveRun> touched() {
        return List.copyOf(touched);
    }

    List<ActiveRun> takeTouched() {
        var runs = List.copyOf(touched);
        touched.clear();
        return runs;
    }

    Decisions take(long wakeInMillis) {
        var decisions = new Decisions(List.copyOf(changes), List.copyOf(effects), wakeInMillis);
        changes.clear();
        effects.clear();
        return decisions;
    }
}
