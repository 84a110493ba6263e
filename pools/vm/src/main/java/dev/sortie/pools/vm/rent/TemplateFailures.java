package dev.sortie.pools.vm.rent;

import dev.sortie.model.Backoff;
import dev.sortie.model.Quantities;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The templates that have just failed in a market, and until when each is left alone. */
final class TemplateFailures {
    private static final Backoff BACKOFF =
            new Backoff(15_000, Duration.ofMinutes(30).toMillis());

    private record Key(String template, boolean spot) {}

    private record Pause(String why, int failures, long until) {}

    private final Map<Key, Pause> pauses = new ConcurrentHashMap<>();

    /** Machines that fail together count once. */
    void failed(String template, boolean spot, String why, long now) {
        pauses.compute(new Key(template, spot), (key, last) -> {
            if (last != null && now < last.until()) {
                return last;
            }
            int failures = last == null || now - last.until() > 2 * BACKOFF.longestMillis() ? 1 : last.failures() + 1;
            return new Pause(why, failures, now + BACKOFF.millisAfter(failures));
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
                .map(it -> it.why() + "; it is tried again after "
                        + Quantities.formatSeconds(BACKOFF.millisAfter(it.failures()) / 1000.0));
    }
}
