package dev.sortie.server;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** Gives back the memory that a burst of work took. Java shrinks its heap only in a full collection, and a quiet server has none. */
final class HeapTrimmer {
    private static final int QUIET_TICKS = 10;
    private static final long WORTH_TRIMMING = 8 << 20;

    private long smallest = Runtime.getRuntime().totalMemory();
    private long collections;
    private int quietTicks;

    /** Called every second. The server counts as quiet when it has needed no collection for a while. */
    void tick() {
        long now = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                .sum();
        quietTicks = now == collections ? quietTicks + 1 : 0;
        collections = now;
        smallest = Math.min(smallest, Runtime.getRuntime().totalMemory());
        if (quietTicks >= QUIET_TICKS && Runtime.getRuntime().totalMemory() > smallest + WORTH_TRIMMING) {
            System.gc();
            smallest = Runtime.getRuntime().totalMemory();
        }
    }
}
