package dev.sortie.server.launch;

import dev.sortie.model.AttemptId;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Gives each live attempt a port of its own, on which frameworks such as PyTorch have its processes meet. The range lies
 * below the ports that systems hand out by themselves, and {@code prelude.sh} keeps to it too.
 */
final class PortAllocator {
    private static final int FIRST = 16_384;
    private static final int COUNT = 12_288;

    private final Map<AttemptId, Integer> given = new HashMap<>();
    private final BitSet taken = new BitSet(COUNT);
    /** A random start keeps the tasks of two servers on one node apart. */
    private int next = ThreadLocalRandom.current().nextInt(COUNT);

    /** With more live attempts than ports, most of them queued, some share one. */
    synchronized int take(AttemptId attempt) {
        int free = taken.nextClearBit(next);
        free = free < COUNT ? free : taken.nextClearBit(0);
        int index = free < COUNT ? free : next;
        next = (index + 1) % COUNT;
        if (free < COUNT) {
            taken.set(index);
            given.put(attempt, index);
        }
        return FIRST + index;
    }

    synchronized void release(AttemptId attempt) {
        Optional.ofNullable(given.remove(attempt)).ifPresent(taken::clear);
    }
}
