package dev.sortie.pools.batch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.pool.Pool;
import dev.sortie.pool.PoolContext;
import dev.sortie.pool.PoolType;
import dev.sortie.pools.batch.dialect.Dialect;
import dev.sortie.pools.host.HostReader;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.time.Duration;
import java.util.List;

/** The pools of batch clusters, with a type for each {@link Dialect}. */
public final class BatchPoolType implements PoolType {
    private static final List<String> HOST_KEYS =
            List.of("host", "work_dir", "grace", "drain", "min_free_disk", "containers", "teams");
    private static final List<String> REMOTE_KEYS =
            ConfigKeys.with(ConfigValues.LOGIN_KEYS, "login_command", "shared_fs", "cache_limit", "logins");

    @Override
    public List<String> names() {
        return List.copyOf(Dialect.byName().keySet());
    }

    @Override
    public Duration lostAfter() {
        return Duration.ofMinutes(2);
    }

    /** Without a {@code host}, the server itself runs on the login node. */
    @Override
    public PoolSettings read(Section section) {
        Dialect dialect = requireNonNull(Dialect.byName().get(section.type()));
        for (Dialect other : Dialect.byName().values()) {
            other.ownKeys().stream()
                    .filter(key -> section.keys().has(key) && !dialect.ownKeys().contains(key))
                    .findFirst()
                    .ifPresent(key -> {
                        throw section.keys()
                                .at(key)
                                .error("only a pool of type " + other.name() + " has a '" + key + "'; remove it");
                    });
        }
        Yaml.Mapping pool = section.allowOnly(List.of(HOST_KEYS, BatchReader.KEYS, dialect.ownKeys(), REMOTE_KEYS));
        String address = pool.text("host").orElse(null);
        for (String key : REMOTE_KEYS) {
            if (address == null && pool.has(key)) {
                throw pool.at(key)
                        .error(
                                "'" + key
                                        + "' goes with a 'host' to log in to; without one, jobs are submitted from this machine");
            }
        }
        return new BatchSettings(
                HostReader.host(
                        requireNonNullElse(address, section.name()),
                        pool.without(BatchReader.KEYS),
                        address == null ? null : section.values().login(pool, address, null, null),
                        section.values()),
                dialect,
                BatchReader.read(pool, dialect));
    }

    @Override
    public Pool open(PoolConfig config, PoolContext context) {
        return new ClusterPool(config, context);
    }
}
