package dev.sortie.server.notebooks;

import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** Says when a service has been unused for too long. It is never stopped without the whole of its warning. Times are nanoseconds. */
final class IdleClock {
    private static final long LONGEST_WARNING = TimeUnit.MINUTES.toNanos(10);

    private final long limit;
    private final long warning;
    private long usedAt;
    private boolean warned;
    private long warnedAt;

    IdleClock(long limitSeconds, long now) {
        limit = TimeUnit.SECONDS.toNanos(limitSeconds);
        warning = Math.min(LONGEST_WARNING, limit / 3);
        usedAt = now;
    }

    synchronized void used(long at) {
        usedAt = at - usedAt > 0 ? at : usedAt;
    }

    /** Whether it is time to ask the service itself. */
    synchronized boolean needsCheck(long now) {
        return now - usedAt >= limit - warning;
    }

    /** To follow that asking. True once it is to be stopped. */
    synchronized boolean expired(long now) {
        warnedAt = warned && warnedAt - usedAt >= limit - warning ? warnedAt : now;
        warned = needsCheck(now);
        return warned && now - warnedAt >= warning;
    }

    /** The seconds that are left, while the warning stands. */
    synchronized OptionalLong secondsLeft(long now) {
        return warned && warnedAt - usedAt >= limit - warning
                ? OptionalLong.of(TimeUnit.NANOSECONDS.toSeconds(Math.max(0, warnedAt + warning - now)))
                : OptionalLong.empty();
    }
}
