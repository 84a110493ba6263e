package dev.sortie.pools.batch;

import dev.sortie.pools.batch.dialect.BatchConfig;
import dev.sortie.pools.batch.dialect.Dialect;
import dev.sortie.pools.host.HostConfig;
import dev.sortie.pools.host.HostSettings;
import java.util.List;

/** A batch pool's login node, its scheduler, and how that is used. */
public record BatchSettings(HostConfig loginNode, Dialect dialect, BatchConfig batch) implements HostSettings {
    @Override
    public List<HostConfig> hosts() {
        return List.of(loginNode);
    }
}
