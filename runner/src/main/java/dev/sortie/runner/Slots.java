package dev.sortie.runner;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.AttemptId;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The slots of one runner that are believed to be alive, and the orders on their way to them. */
final class Slots {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final class Slot {
        final StringBuilder unsent = new StringBuilder();

        /** The last base that it was sent, if that is certain. */
        @Nullable
        String base;
        /** Whether a line, or the wake-up after it, may have been cut off by a crash or a failed write. */
        boolean suspect;

        /** Whether it takes orders of another version. It finishes what it has, and gets no more. */
        boolean outdated;

        long usedAt = System.nanoTime();
        /** For how long the checks have found it stopped. */
        long frozenNanos;
    }

    private final RunnerLink link;
    private final Map<Integer, Slot> slots = new TreeMap<>();

    Slots(RunnerLink link) {
        this.link = link;
    }

    boolean isEmpty() {
        return slots.isEmpty();
    }

    int count() {
        return slots.size();
    }

    boolean has(int number) {
        return slots.containsKey(number);
    }

    /**
     * Takes in what the runner's {@code check} printed, and returns the slots that have died, or have been frozen for longer
     * than a limit. {@code elapsedNanos} is the time that counts since the last check.
     */
    Set<Integer> update(String states, long elapsedNanos, Duration lostAfter) {
        var dead = new TreeSet<>(slots.keySet());
        for (String line : states.lines()
                .filter(it -> it.matches("(alive|frozen|outdated|dead) \\d+"))
                .toList()) {
            int number = Integer.parseInt(line.substring(line.indexOf(' ') + 1));
            if (line.startsWith("dead")) {
                dead.add(number);
            } else if (!dead.remove(number)) {
                slots.computeIfAbsent(number, it -> new Slot()).suspect = true;
            }
            Slot slot = slots.get(number);
            if (slot != null) {
                slot.outdated |= line.startsWith("outdated");
                slot.frozenNanos = line.startsWith("frozen") ? slot.frozenNanos + elapsedNanos : 0;
                if (slot.frozenNanos > lostAfter.toNanos()) {
                    dead.add(number);
                }
            }
        }
        return dead;
    }

    /** The slots that have had no work for a while, apart from the busy ones. */
    List<Integer> idle(Set<Integer> busy) {
        long now = System.nanoTime();
        slots.forEach((number, slot) -> slot.usedAt = busy.contains(number) ? now : slot.usedAt);
        return slots.entrySet().stream()
                .filter(it -> now - it.getValue().usedAt > IDLE_NANOS)
                .map(Map.Entry::getKey)
                .toList();
    }

    Set<Integer> numbers() {
        return new TreeSet<>(slots.keySet());
    }

    boolean takesOrders(int number) {
        return has(number) && !requireNonNull(slots.get(number)).outdated;
    }

    /** Starts those of these slots that are not there, all at once. */
    void start(Stream<Integer> wanted) throws IOException {
        List<Integer> missing = wanted.distinct().filter(it -> !has(it)).toList();
        if (!missing.isEmpty()) {
            link.call("start", missing.stream().map(String::valueOf).toList());
            missing.forEach(number -> slots.put(number, new Slot()));
        }
    }

    /** Ends a slot and whatever it left running. False if a process would not die yet. */
    boolean reap(int number, int group, List<String> idsAndLogs) throws IOException {
        var arguments = new ArrayList<>(List.of(Integer.toString(number), Integer.toString(group)));
        arguments.addAll(idsAndLogs);
        // NFS keeps an open file under another name, and its folder then can't be removed.
        link.forget(number);
        boolean gone = link.call("reap", arguments).endsWith("gone");
        if (gone) {
            slots.remove(number);
        }
        return gone;
    }

    void offer(int number, Orders.Offer offer) {
        Slot slot = requireNonNull(slots.get(number));
        if (!offer.base().equals(slot.base)) {
            slot.base = offer.base();
            slot.unsent.append(offer.base()).append('\n');
        }
        slot.unsent.append(offer.run()).append('\n');
        slot.usedAt = System.nanoTime();
    }

    void askToPass(int number, AttemptId id) {
        requireNonNull(slots.get(number)).unsent.append(Orders.pass(id)).append('\n');
    }

    /** Sends the waiting orders. Those that fail are dropped: their attempts must be withdrawn. */
    void flush() throws IOException {
        for (var entry : slots.entrySet()) {
            Slot slot = entry.getValue();
            if (!slot.unsent.isEmpty()) {
                link.send(entry.getKey(), (slot.suspect ? "\n" : "") + slot.unsent);
                slot.unsent.setLength(0);
                slot.suspect = false;
            }
        }
    }

    /** After a failure, assumes nothing about what the slots have received. */
    void distrust() {
        for (Slot slot : slots.values()) {
            slot.unsent.setLength(0);
            slot.base = null;
            slot.suspect = true;
        }
    }
}
