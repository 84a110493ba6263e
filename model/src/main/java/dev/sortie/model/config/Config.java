package dev.sortie.model.config;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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

    /**
     * A pool of this machine, of SSH hosts, or of a cluster, whose one host is its login node.
     *
     * @param imported whether it was made for another tool's file, rather than written in the config
     */
    public record PoolConfig(
            String type, List<HostConfig> hosts, @Nullable BatchConfig batch, boolean imported, Duration lostAfter) {}
}
