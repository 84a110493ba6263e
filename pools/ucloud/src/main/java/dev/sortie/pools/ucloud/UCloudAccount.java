package dev.sortie.pools.ucloud;

import dev.sortie.model.config.Secret;
import dev.sortie.pools.vm.rent.Provider;
import dev.sortie.pools.vm.rent.Provisioner;
import org.jspecify.annotations.Nullable;

/** An account at UCloud, in one region. */
public record UCloudAccount(
        String endpoint, String region, @Nullable String projectId, Secret publicKey, Secret privateKey)
        implements Provider {
    @Override
    public Provisioner connect() {
        return new UHostProvisioner(this);
    }
}
