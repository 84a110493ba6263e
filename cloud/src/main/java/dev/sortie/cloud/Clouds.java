package dev.sortie.cloud;

import dev.sortie.backend.host.CloudPool;
import dev.sortie.model.config.CloudConfig;
import dev.sortie.model.config.Config;

/** Opens cloud pools. A provider's classes load with its first pool. */
public final class Clouds {
    private Clouds() {}

    public static CloudPool open(Config.PoolConfig settings, CloudPool.Context context) {
        return CloudConfig.VM_TYPES.contains(settings.type())
                ? VmPools.open(settings, context)
                : ServicePools.open(settings, context);
    }
}
