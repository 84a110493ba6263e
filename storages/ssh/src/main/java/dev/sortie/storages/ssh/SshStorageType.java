package dev.sortie.storages.ssh;

import dev.sortie.model.Address;
import dev.sortie.model.config.Login;
import dev.sortie.runner.shell.AllowedFolders;
import dev.sortie.runner.ssh.SshConnections;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.config.ServerContext;
import dev.sortie.spec.storage.Storage;
import dev.sortie.spec.storage.StorageType;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;

/** Addresses that start with {@code ssh://}. */
public final class SshStorageType implements StorageType {
    @Override
    public List<String> schemes() {
        return List.of("ssh");
    }

    @Override
    public List<String> keys() {
        return ConfigValues.LOGIN_KEYS;
    }

    @Override
    public Login read(Yaml.Mapping written, Address address, ConfigValues values) {
        return values.login(written, address.host(), address.port(), address.user());
    }

    @Override
    public Storage open(Request request, ServerContext server) {
        Address address = Address.parse(request.storage().url());
        SshConnections connections = SshConnections.of(server);
        connections.useAgentOf(request.environment());
        return new SshStorage(
                connections.transport(
                        request.storage().credentials() instanceof Login given ? given : login(address, server)),
                path(address),
                request.confinedTo() == null ? null : foldersAt(address, request.confinedTo()));
    }

    /** A host that a pool lists is reached the way the pool reaches it. */
    private static Login login(Address address, ServerContext server) {
        return server.config().pools().values().stream()
                .filter(it -> address.user() == null && address.port() == null)
                .flatMap(it -> it.settings().loginTo(address.host()).stream())
                .findFirst()
                .orElseGet(() -> new Login(
                        address.host(), address.port(), address.user(), null, null, null, null, null, null, null));
    }

    /** The folders of the storages under the same login. */
    private static AllowedFolders foldersAt(Address address, List<Address> storages) {
        return new AllowedFolders(storages.stream()
                .filter(it -> it.equals(
                        new Address(address.scheme(), address.user(), address.host(), address.port(), it.path())))
                .map(SshStorageType::path)
                .toList());
    }

    private static String path(Address address) {
        return address.path().startsWith("~") ? address.path() : "/" + address.path();
    }
}
