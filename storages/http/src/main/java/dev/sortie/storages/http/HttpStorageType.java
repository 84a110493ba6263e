package dev.sortie.storages.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Address;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.config.ServerContext;
import dev.sortie.spec.storage.Storage;
import dev.sortie.spec.storage.StorageType;
import dev.sortie.spec.yaml.Yaml;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Addresses that start with {@code https://} or {@code http://}. */
public final class HttpStorageType implements StorageType {
    /** The value of HTTP's header of that name. */
    private record Authorization(Secret header) implements StorageConfig.Credentials {}

    @Override
    public List<String> schemes() {
        return List.of("https", "http");
    }

    @Override
    public List<String> keys() {
        return List.of("token", "user", "password");
    }

    @Override
    public StorageConfig.@Nullable Credentials read(Yaml.Mapping written, Address address, ConfigValues values) {
        Secret token = values.secret(written, "token");
        Secret password = values.secret(written, "password");
        if (written.has("user") != (password != null) || (token != null && password != null)) {
            throw written.where().error("give a 'token', or a 'user' and a 'password'");
        }
        if (password != null) {
            return new Authorization(new Secret("Basic "
                    + Base64.getEncoder()
                            .encodeToString(
                                    (written.text("user").orElseThrow() + ":" + password.reveal()).getBytes(UTF_8))));
        }
        return token == null
                ? null
                : new Authorization(new Secret("Bearer " + token.reveal().strip()));
    }

    @Override
    public Storage open(Request request, ServerContext server) {
        return new HttpStorage(
                request.storage().url(),
                request.storage().credentials() instanceof Authorization given ? given.header() : null,
                request.mayFollow());
    }
}
