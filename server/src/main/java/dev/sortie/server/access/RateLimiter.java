package dev.sortie.server.access;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import java.util.HashMap;
import java.util.Map;

/** Holds each caller to a number of requests a second, with a token bucket. */
final class RateLimiter {
    private static final int MOST_BUCKETS = 10_000;

    /** Requests that may still be made, as of a time by {@link System#nanoTime}. */
    private record Bucket(double left, long at) {}

    private final Map<Object, Bucket> buckets = new HashMap<>();

    /** Counts a request, and refuses one that is over the limit. */
    synchronized void spend(Object who, int perSecond, double burst) {
        long now = System.nanoTime();
        if (buckets.size() > MOST_BUCKETS) {
            buckets.clear();
        }
        Bucket before = buckets.getOrDefault(who, new Bucket(burst, now));
        double left = Math.min(burst, before.left() + (now - before.at()) / 1e9 * perSecond);
        if (left < 1) {
            throw new SortieException(
                    SortieException.Code.TOO_MANY_REQUESTS,
                    "that is over the limit of " + Quantities.count(perSecond, "request") + " a second; slow down");
        }
        buckets.put(who, new Bucket(left - 1, now));
    }
}
