package dev.sortie.pools.openstack;

import dev.sortie.model.config.Secret;
import dev.sortie.pools.vm.rent.Provider;
import dev.sortie.pools.vm.rent.Provisioner;
import org.jspecify.annotations.Nullable;

/**
 * A project, and the way into it.
 *
 * @param name the user's, or the id of an application credential
 * @param secret the password, or that credential's secret
 */
record OpenStackAccount(
        String authUrl,
        @Nullable String region,
        boolean applicationCredential,
        String name,
        Secret secret,
        String userDomain,
        @Nullable String projectId,
        @Nullable String projectName,
        String projectDomain)
        implements Provider {
    @Override
    public Provisioner connect() {
        return new NovaProvisioner(this);
    }
}
