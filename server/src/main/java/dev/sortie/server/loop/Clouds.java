package dev.sortie.server.loop;

import dev.sortie.model.config.CloudConfig;
import dev.sortie.model.config.Config;
import dev.sortie.pools.host.CloudPool;

/** Opens cloud pools. A provider's classes load with its first pool. */
public final class Clouds {
    private Clouds() {}

    public static CloudPool open(Config.PoolConfig settings, CloudPool.Context context) {
        return CloudConfig.VM_TYPES.contains(settings.type())
                ? VmPools.open(settings, context)
                : ServicePools.open(settings, context);
    }
}
