package dev.sortie.cloud;

import dev.sortie.backend.host.CloudPool;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Config;

/** Opens the pools of container services. */
final class ServicePools {
    private ServicePools() {}

    @SuppressWarnings("DoNotCallSuggester")
    static CloudPool open(Config.PoolConfig settings, CloudPool.Context context) {
        throw SortieException.badInput("pool '" + context.name() + "' can't be of type " + settings.type());
    }
}
