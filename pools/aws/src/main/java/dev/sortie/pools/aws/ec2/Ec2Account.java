package dev.sortie.pools.aws.ec2;

import dev.sortie.model.config.StorageConfig;
import dev.sortie.pools.vm.rent.Provider;
import dev.sortie.pools.vm.rent.Provisioner;
import dev.sortie.storages.s3.AwsAccount;
import java.util.Optional;

/** An AWS account, as the provider of machines. */
public record Ec2Account(AwsAccount account) implements Provider {
    @Override
    public Provisioner connect() {
        return new Ec2Provisioner(account);
    }

    @Override
    public Optional<StorageConfig.Credentials> storageCredentials() {
        return Optional.of(account);
    }
}
