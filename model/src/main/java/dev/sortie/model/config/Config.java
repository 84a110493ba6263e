package dev.sortie.model.config;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The server's settings.
 *
 * @param port 0 for any free one
 * @param idleExit how long a background server stays without work or requests
 */
public record Config(
        Map<String, PoolConfig> pools,
        List<Registry> registries,
        Map<String, StorageConfig> storages,
        StoreConfig store,
        int port,
        Duration idleExit) {

    /** A pool of this machine, or of SSH hosts. */
    public record PoolConfig(String type, List<HostConfig> hosts, Duration lostAfter) {}
}
