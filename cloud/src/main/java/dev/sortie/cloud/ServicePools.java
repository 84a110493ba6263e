package dev.sortie.cloud;

import dev.sortie.backend.host.CloudPool;
import dev.sortie.cloud.ecs.EcsPool;
import dev.sortie.cloud.kubernetes.KubernetesPool;
import dev.sortie.model.config.Config;

/** Opens the pools of container services. */
final class ServicePools {
    private ServicePools() {}

    static CloudPool open(Config.PoolConfig settings, CloudPool.Context context) {
        return settings.type().equals("ecs")
                ? new EcsPool(settings, context, S3Storage::new)
                : new KubernetesPool(settings, context);
    }
}
