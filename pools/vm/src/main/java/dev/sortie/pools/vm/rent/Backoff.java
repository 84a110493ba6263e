package dev.sortie.pools.vm.rent;

import dev.sortie.model.Quantities;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Pauses that double with each failure of one template in one market. */
final class Backoff {
    private static final long FIRST_MILLIS = 15_000;
    private static final long LONGEST_MILLIS = Duration.ofMinutes(30).toMillis();

    private record Key(String template, boolean spot) {}

    private record Pause(String why, long millis, long until) {}

    private final Map<Key, Pause> pauses = new ConcurrentHashMap<>();

    /** Machines that fail together count once. */
    void failed(String template, boolean spot, String why, long now) {
        pauses.compute(new Key(template, spot), (key, last) -> {
            if (last != null && now < last.until()) {
                return last;
            }
            long millis = last == null || now - last.until() > 2 * LONGEST_MILLIS
                    ? FIRST_MILLIS
                    : Math.min(LONGEST_MILLIS, 2 * last.millis());
            return new Pause(why, millis, now + millis);
        });
    }

    void succeeded(String template, boolean spot) {
        pauses.remove(new Key(template, spot));
    }

    void clear() {
        pauses.clear();
    }

    Optional<String> why(String template, boolean spot, long now) {
        return Optional.ofNullable(pauses.get(new Key(template, spot)))
                .filter(it -> now < it.until())
                .map(it -> it.why() + "; it is tried again after " + Quantities.formatSeconds(it.millis() / 1000.0));
    }
}
