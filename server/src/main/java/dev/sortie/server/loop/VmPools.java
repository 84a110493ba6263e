package dev.sortie.server.loop;

import dev.sortie.model.config.Config;
import dev.sortie.model.config.Provider;
import dev.sortie.pools.aws.S3ShutdownStorage;
import dev.sortie.pools.aws.ec2.Ec2Provisioner;
import dev.sortie.pools.host.CloudPool;
import dev.sortie.pools.openstack.NovaProvisioner;
import dev.sortie.pools.ucloud.UHostProvisioner;
import dev.sortie.pools.vm.VmPool;
import dev.sortie.pools.vm.rent.Provisioner;

/** Opens the pools that rent machines. */
final class VmPools {
    private VmPools() {}

    static CloudPool open(Config.PoolConfig settings, CloudPool.Context context) {
        // Lambdas and calls, so that only the classes of the provider in use load.
        return new VmPool(settings, context, VmPools::provisioner, storage -> S3ShutdownStorage.open(storage));
    }

    static Provisioner provisioner(Provider provider) {
        if (provider instanceof Provider.Ec2 ec2) {
            return new Ec2Provisioner(ec2.account());
        }
        return provider instanceof Provider.OpenStack openStack
                ? new NovaProvisioner(openStack)
                : new UHostProvisioner((Provider.UCloud) provider);
    }
}
