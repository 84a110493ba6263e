package dev.sortie.server.loop;

import dev.sortie.model.config.Config;
import dev.sortie.model.state.PoolLoad;
import dev.sortie.pools.host.CloudPool;
import dev.sortie.pools.host.Host;
import dev.sortie.store.records.MachineStore;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Keeps the cloud pools in step with the config. One that has left it stays until it has given its machines back. */
public final class CloudPools implements AutoCloseable {
    private record Open(String type, CloudPool pool) {}

    private final Map<String, Open> open = new ConcurrentHashMap<>();
    private final Supplier<Config> config;
    private final Host.Shared shared;
    private final MachineStore machines;
    private final CloudPool.Factory factory;
    private boolean closed;

    public CloudPools(Supplier<Config> config, Host.Shared shared, MachineStore machines, CloudPool.Factory factory) {
        this.config = config;
        this.shared = shared;
        this.machines = machines;
        this.factory = factory;
    }

    public Optional<CloudPool> get(String pool) {
        return Optional.ofNullable(open.get(pool)).map(Open::pool);
    }

    Stream<CloudPool> all() {
        return open.values().stream().map(Open::pool);
    }

    /** Opens and configures those that the config has. */
    synchronized void configure() {
        config.get().pools().forEach((name, settings) -> {
            if (settings.cloud() != null && !closed) {
                Open it = open.computeIfAbsent(
                        name,
                        any -> new Open(
                                settings.type(),
                                factory.open(
                                        settings, new CloudPool.Context(name, shared, machines.ledger(name), config))));
                if (it.type().equals(settings.type())) {
                    it.pool().configure(settings);
                }
            }
        });
    }

    /** Why a pool of the config can't be used yet, if its name still belongs to one of another type. */
    Optional<String> replaced(String pool) {
        return Optional.ofNullable(open.get(pool))
                .filter(it -> !configured(pool, it))
                .map(it -> "the " + it.type() + " pool that had this name still has work or machines");
    }

    public synchronized void steer(Map<String, PoolLoad> loads, Set<String> withAttempts) {
        open.forEach((name, it) -> {
            it.pool().steer(loads.getOrDefault(name, PoolLoad.NONE));
            if (!configured(name, it) && !it.pool().busy() && !withAttempts.contains(name)) {
                open.remove(name);
                it.pool().close();
            }
        });
    }

    public boolean isEmpty() {
        return open.isEmpty();
    }

    public boolean busy() {
        return all().anyMatch(CloudPool::busy);
    }

    /** For each pool that left the config while the server was away, what it left behind. */
    public Map<String, String> stranded() {
        var stranded = new TreeMap<String, String>();
        machines.unsettled().forEach((pool, names) -> {
            if (!open.containsKey(pool)) {
                stranded.put(
                        pool,
                        "pool '" + pool + "' is not in the config, but may still be paying for "
                                + String.join(", ", names) + "; put it back, and Sortie deletes them");
            }
        });
        return stranded;
    }

    private boolean configured(String name, Open pool) {
        Config.PoolConfig settings = config.get().pools().get(name);
        return settings != null && settings.type().equals(pool.type());
    }

    @Override
    public synchronized void close() {
        closed = true;
        all().forEach(CloudPool::close);
    }
}
