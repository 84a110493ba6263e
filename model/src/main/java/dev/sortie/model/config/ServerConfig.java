package dev.sortie.model.config;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How the server serves.
 *
 * @param idleExit how long a background server stays without work or requests
 * @param url where users and tasks reach it
 * @param hook the program that sees each submission first
 * @param maxUpload the bytes that a user may send or have fetched for one run
 */
public record ServerConfig(
        Listening listening,
        Duration idleExit,
        @Nullable String url,
        long maxUpload,
        int requestsPerSecond,
        Retention retention,
        Notebooks notebooks,
        @Nullable Path hook) {
    /**
     * Each port of a notebook is served on a port of the server's own.
     *
     * @param firstPort 0 for any free ones
     * @param url where users reach them, with <code>{port}</code>; null for the server's own host
     * @param idle the default, and the most that a user of a team server may ask for
     */
    public record Notebooks(
            int firstPort, int lastPort, @Nullable String url, Duration idle) {}

    /**
     * What can't change while it runs.
     *
     * @param port 0 for any free one
     * @param auth whether it has users, each with their own tokens
     * @param certificate a PEM file, or null for plain HTTP
     */
    public record Listening(
            String host,
            int port,
            boolean auth,
            @Nullable Path certificate,
            @Nullable Path key) {
        public static final String LOOPBACK = "127.0.0.1";
    }

    /** How long ended runs are kept; null is for ever. The second time is for those with undelivered outputs. */
    public record Retention(
            @Nullable Duration runs, @Nullable Duration undelivered) {}

    public boolean auth() {
        return listening.auth();
    }
}
