package dev.sortie.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.server.access.Caller;
import dev.sortie.server.service.Services;
import io.javalin.http.Context;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Tells who a request is from, and holds each to their rate. */
final class Gate {
    private static final int BURST_SECONDS = 5;
    private static final int MOST_BUCKETS = 10_000;
    private static final int REFUSALS_PER_SECOND = 2;

    /** Requests that may still be made, as of a time by {@link System#nanoTime}. */
    private record Bucket(double left, long at) {}

    private final byte[] ownersToken;
    private final Supplier<ServerConfig> config;
    private final Supplier<Services> services;
    private final Map<Object, Bucket> buckets = new HashMap<>();

    Gate(String ownersToken, Supplier<ServerConfig> config, Supplier<Services> services) {
        this.ownersToken = ownersToken.getBytes(UTF_8);
        this.config = config;
        this.services = services;
    }

    Caller identify(Context context) {
        String token = requireNonNullElse(context.header("Authorization"), "").replaceFirst("(?i)^Bearer +", "");
        if (MessageDigest.isEqual(ownersToken, token.getBytes(UTF_8))) {
            return Caller.OWNER;
        }
        if (!config.get().auth()) {
            throw new SortieException(
                    SortieException.Code.UNAUTHORIZED,
                    "this needs the header 'Authorization: Bearer TOKEN', with the token in server.json");
        }
        Caller caller = token.isEmpty()
                ? null
                : services.get().accounts().holderOf(token).orElse(null);
        if (caller == null) {
            spend(List.of(context.ip()), REFUSALS_PER_SECOND, config.get().requestsPerSecond());
            throw new SortieException(
                    SortieException.Code.UNAUTHORIZED,
                    "the token is missing, wrong or revoked; get one from an admin, then run 'sortie login URL'");
        }
        spend(
                requireNonNullElse(caller.task(), caller.name()),
                config.get().requestsPerSecond(),
                (double) BURST_SECONDS * config.get().requestsPerSecond());
        return caller;
    }

    private synchronized void spend(Object who, int perSecond, double burst) {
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
