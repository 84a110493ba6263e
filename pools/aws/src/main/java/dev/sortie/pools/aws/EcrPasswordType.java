package dev.sortie.pools.aws;

import dev.sortie.model.config.Registry;
import dev.sortie.pool.RegistryPasswordType;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.storages.s3.AwsAccount;

/** A registry's key {@code ecr}. The SDK loads only once a password is fetched. */
public final class EcrPasswordType implements RegistryPasswordType {
    @Override
    public String key() {
        return "ecr";
    }

    @Override
    public Registry.PasswordSource read(Yaml.Mapping written, ConfigValues values) {
        return new Ecr(AwsAccount.read(written.allowOnly(AwsAccount.KEYS, "'ecr'"), values));
    }
}
