package dev.sortie.server.loop;

import dev.sortie.model.config.Config;
import dev.sortie.pools.aws.ecs.EcsPool;
import dev.sortie.pools.host.CloudPool;
import dev.sortie.pools.kubernetes.KubernetesPool;
import dev.sortie.storages.s3.S3Storage;

/** Opens the pools of container services. */
final class ServicePools {
    private ServicePools() {}

    static CloudPool open(Config.PoolConfig settings, CloudPool.Context context) {
        return settings.type().equals("ecs")
                ? new EcsPool(settings, context, S3Storage::new)
                : new KubernetesPool(settings, context);
    }
}
