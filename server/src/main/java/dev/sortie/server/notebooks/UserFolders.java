package dev.sortie.server.notebooks;

import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.pool.PoolHost;
import dev.sortie.server.loop.PoolRegistry;
import dev.sortie.store.CatalogueTable;
import dev.sortie.store.Store;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Remembers on which host of a pool each user's persistent folder is, where hosts may not share a disk. */
public final class UserFolders {
    private final CatalogueTable<String> hosts;
    private final PoolRegistry registry;
    private final Supplier<Config> config;

    public UserFolders(Store store, PoolRegistry registry, Supplier<Config> config) {
        hosts = new CatalogueTable<>(store, "folder", String.class);
        this.registry = registry;
        this.config = config;
    }

    /** The host that the user's next notebook should run on, if it matters. */
    Optional<String> home(String pool, String user) {
        List<PoolHost> all = hostsOf(pool);
        return hosts.get(pool + "/" + user)
                .filter(name -> all.size() > 1
                        && all.stream()
                                .anyMatch(it -> it.name().equals(name)
                                        && it.siteOnServersDisk().isEmpty()));
    }

    /** A host that has the folder, under the user's login. */
    public PoolHost of(String pool, String user) {
        return registry.host(pool, home(pool, user).orElse(hostsOf(pool).get(0).name()), user)
                .orElseThrow(() -> new SortieException(
                        SortieException.Code.FORBIDDEN,
                        "pool '" + pool + "' has no login for " + user + "; ask an admin"));
    }

    void remember(String pool, String user, String host) {
        if (home(pool, user).isEmpty() && !hosts.get(pool + "/" + user).equals(Optional.of(host))) {
            hosts.put(pool + "/" + user, host);
        }
    }

    private List<PoolHost> hostsOf(String pool) {
        PoolConfig settings = config.get().pools().get(pool);
        if (settings == null || settings.imported()) {
            throw SortieException.badInput("there is no pool '" + pool + "' in the config"
                    + Spelling.hint(pool, config.get().pools().keySet()));
        }
        if (registry.isElastic(pool) || registry.hosts(pool).isEmpty()) {
            throw SortieException.badInput("pool '" + pool
                    + "' has no disk that lasts; notebooks and persistent folders need a local, SSH or batch pool");
        }
        return registry.hosts(pool);
    }
}
