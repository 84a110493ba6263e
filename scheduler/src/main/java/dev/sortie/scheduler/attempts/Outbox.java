package dev.sortie.scheduler.attempts;

import dev.sortie.model.Resources;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.Usage;
import dev.sortie.scheduler.lifecycle.Decisions;
import dev.sortie.scheduler.lifecycle.Effect;
import dev.sortie.scheduler.state.ActiveRun;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers what has been decided since the last pass. */
public final class Outbox {
    private final List<Change> changes = new ArrayList<>();
    private final List<Effect> effects = new ArrayList<>();
    private final Set<ActiveRun> touched = new LinkedHashSet<>();

    private final Map<List<Object>, Usage> used = new LinkedHashMap<>();

    private long serial;

    /** Counts what was held from one time to another. */
    void recordUsage(Owner owner, String pool, Amount amount, long from, long to) {
        hours(owner, pool, amount, from, to)
                .forEach(it -> used.merge(List.of(it.hour(), owner, pool), it, Usage::plus));
    }

    public static List<Usage> hours(Owner owner, String pool, Amount amount, long from, long to) {
        var hours = new ArrayList<Usage>();
        for (long hour = from / Usage.HOUR_MILLIS; from < to && hour * Usage.HOUR_MILLIS < to; hour++) {
            double seconds =
                    (Math.min(to, (hour + 1) * Usage.HOUR_MILLIS) - Math.max(from, hour * Usage.HOUR_MILLIS)) / 1000.0;
            hours.add(new Usage(
                    hour,
                    owner,
                    pool,
                    seconds * amount.cpus(),
                    seconds * amount.milliGpus() / Resources.WHOLE_GPU,
                    seconds * amount.memory()));
        }
        return hours;
    }

    public void change(Change change) {
        changes.add(change);
    }

    public void effect(Effect effect) {
        effects.add(effect);
    }

    void tell(Effect.Order order, Attempt attempt) {
        effects.add(new Effect.Tell(order, attempt));
    }

    /** Notes a run that may have ended. */
    public void markMaybeEnded(ActiveRun run) {
        touched.add(run);
    }

    public List<ActiveRun> takeMaybeEnded() {
        var runs = List.copyOf(touched);
        touched.clear();
        return runs;
    }

    public Decisions take(long wakeInMillis) {
        used.values().forEach(it -> changes.add(new Change.AddUsage(it, ++serial)));
        used.clear();
        var decisions = new Decisions(List.copyOf(changes), List.copyOf(effects), wakeInMillis);
        changes.clear();
        effects.clear();
        return decisions;
    }
}
