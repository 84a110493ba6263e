package dev.sortie.scheduler.state;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The ready tasks of one step that have the same shape and priority. */
public final class Lane {
    /** Priority, then age. Within a run later steps go first, so that results flow before the sweep is through. */
    public static final Comparator<Lane> ORDER = (a, b) -> {
        int order = Integer.compare(b.priority, a.priority);
        order = order != 0 ? order : Long.compare(a.run.record.sequence(), b.run.record.sequence());
        order = order != 0 ? order : Integer.compare(b.step.position, a.step.position);
        return order != 0 ? order : Integer.compare(a.serial, b.serial);
    };

    public final ActiveRun run;
    public final StepQueue step;
    public final Shape shape;
    final int priority;
    public final NumberSet tasks = new NumberSet();
    /** Names for the files that all its tasks start with. */
    final List<String> inputs;
    /** Its seats that have been made or have moved on since they were last topped up. */
    public final Set<NodeLoad.SeatUse> moved = new LinkedHashSet<>();

    private final int serial;
    /** Since when it has had tasks. */
    public long readySince;
    /** Since when its next task has been its user's first and found no room; 0 if it has not. */
    public long stalledSince;

    /** Whether its tasks wait for the place that has their workspaces, though their step could run elsewhere too. */
    final boolean tied;

    /** Since when that place has taken no tasks; 0 if it does. */
    public long closedSince;

    /** How long its recent tasks kept a seat busy; negative until one has ended. */
    public double busyMillis = -1;

    public long ended;

    Lane(ActiveRun run, StepQueue step, Shape shape, int priority, boolean tied, int serial) {
        this.tied = tied;
        this.run = run;
        this.step = step;
        this.shape = shape;
        this.priority = priority;
        this.serial = serial;
        inputs = step.inputs;
    }

    public void recordDuration(long millis) {
        ended++;
        busyMillis = busyMillis < 0 ? millis : 0.8 * busyMillis + 0.2 * millis;
    }
}
