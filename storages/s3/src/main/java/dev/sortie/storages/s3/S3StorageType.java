package dev.sortie.storages.s3;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.ObjectStore;
import dev.sortie.model.Address;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.config.ServerContext;
import dev.sortie.spec.storage.ObjectStoreType;
import dev.sortie.spec.storage.Storage;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;

/** Addresses that start with {@code s3://}. The SDK loads only once one is opened. */
public final class S3StorageType implements ObjectStoreType {
    @Override
    public List<String> schemes() {
        return List.of("s3");
    }

    @Override
    public List<String> keys() {
        return AwsAccount.KEYS;
    }

    @Override
    public AwsAccount read(Yaml.Mapping written, Address address, ConfigValues values) {
        return AwsAccount.read(written, values);
    }

    @Override
    public Storage open(Request request, ServerContext server) {
        return new S3Storage(
                Address.parse(request.storage().url()),
                request.storage().credentials() instanceof AwsAccount account
                        ? account
                        : AwsAccount.of(request.environment()));
    }

    @Override
    public ObjectStore objects(StorageConfig storage) {
        return new S3Storage(Address.parse(storage.url()), (AwsAccount) requireNonNull(storage.credentials()));
    }
}
