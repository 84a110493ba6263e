package dev.sortie.pools.host;

import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.pool.Pool;
import dev.sortie.pool.PoolContext;
import dev.sortie.pool.PoolType;
import java.util.List;

/** Pools of the server's own machine, and of SSH hosts. */
public final class HostPoolType implements PoolType {
    private record Settings(List<HostConfig> hosts) implements HostSettings {}

    @Override
    public List<String> names() {
        return List.of("local", "ssh");
    }

    @Override
    public PoolSettings read(Section pool) {
        return new Settings(
                pool.type().equals("local")
                        ? List.of(HostReader.host(
                                pool.name(), pool.allowOnly(List.of(HostReader.MACHINE_KEYS)), null, pool.values()))
                        : HostReader.sshHosts(
                                pool.name(),
                                pool.allowOnly(List.of(List.of("hosts"), HostReader.HOST_KEYS)),
                                pool.values()));
    }

    @Override
    public Pool open(PoolConfig config, PoolContext context) {
        return new HostPool(config, context);
    }
}
