package dev.sortie.model.config;

import java.time.Duration;

/**
 * One pool of the config.
 *
 * @param imported whether it was made for another tool's file, rather than written in the config
 * @param lostAfter how long one of its nodes may be silent
 */
public record PoolConfig(String type, PoolSettings settings, boolean imported, Duration lostAfter) {
    public static final Duration USUAL_LOST_AFTER = Duration.ofMinutes(10);
}
