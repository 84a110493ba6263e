package dev.sortie.cloud;

import dev.sortie.backend.host.CloudPool;
import dev.sortie.cloud.aws.Ec2Provisioner;
import dev.sortie.cloud.openstack.NovaProvisioner;
import dev.sortie.cloud.rent.Provisioner;
import dev.sortie.cloud.ucloud.UHostProvisioner;
import dev.sortie.cloud.vm.VmPool;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Provider;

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
