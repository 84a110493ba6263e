package dev.sortie.server.loop;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.RunId;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.HostConfig;
import dev.sortie.model.config.Login;
import dev.sortie.model.config.OrchestratorConfig;
import dev.sortie.model.config.VmConfig;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Launch;
import dev.sortie.pool.RemovedHostBackend;
import dev.sortie.pools.batch.BatchPool;
import dev.sortie.pools.batch.QueueStatusCache;
import dev.sortie.pools.host.Host;
import dev.sortie.server.runs.Cache;
import dev.sortie.server.runs.Run;
import dev.sortie.spec.config.ImportedPools;
import dev.sortie.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the config into hosts and pools, and keeps a back end for each place that has, or had, attempts. */
public final class Backends implements Cache.Pools, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Backends.class);

    /** Stands for the host of a batch pool. No host has this name. */
    private static final String LOGIN_NODE = "(login node)";

    private record Key(String pool, String host) {}

    private final DiskSpaceGuard room;
    private final ImportedPools imported;
    private final Store store;
    private final CloudPools clouds;
    private final Supplier<Config> config;
    private final Host.Shared shared;
    /** Hosts that leave the config stay here, for the attempts that they still have. */
    private final Map<Key, Host> hosts = new ConcurrentHashMap<>();

    private final Map<String, BatchPool> clusters = new ConcurrentHashMap<>();
    private final Map<List<Object>, QueueStatusCache> boards = new ConcurrentHashMap<>();
    /** Hosts under users' own logins: by the listed host and the name there, and by that host and the user. */
    private final Map<List<Object>, Host> personal = new ConcurrentHashMap<>();

    private final Map<List<Object>, Host> lastUsed = new ConcurrentHashMap<>();
    private final Map<List<Object>, Backend> backends = new ConcurrentHashMap<>();
    private final Set<String> knownSites = new HashSet<>();
    private Consumer<List<Observation>> reports = observations -> {};

    public Backends(
            Store store, Supplier<Config> config, Host.Shared shared, ImportedPools imported, CloudPools clouds) {
        this.clouds = clouds;
        this.imported = imported;
        room = new DiskSpaceGuard(shared.home(), store, config);
        this.store = store;
        this.config = config;
        this.shared = shared;
    }

    public DiskSpaceGuard room() {
        return room;
    }

    public CloudPools clouds() {
        return clouds;
    }

    /** The hosts that a pool has now. */
    public List<Host> hosts(String pool) {
        return clouds.get(pool)
                .map(it -> Stream.concat(listed(pool).stream(), it.hosts().stream())
                        .toList())
                .orElseGet(() -> listed(pool));
    }

    /** The hosts that the config lists for a pool, with their latest settings. */
    private List<Host> listed(String pool) {
        Config.PoolConfig settings = config.get().pools().get(pool);
        if (settings == null) {
            return List.of();
        }
        return settings.hosts().stream()
                .map(listed -> {
                    boolean batch = settings.batch() != null;
                    Host host = hosts.computeIfAbsent(
                            new Key(pool, batch ? LOGIN_NODE : listed.login() == null ? "" : listed.name()),
                            key -> new Host(pool, listed, batch, shared));
                    host.configure(listed);
                    if (batch) {
                        clusters.computeIfAbsent(
                                        pool,
                                        it -> new BatchPool(
                                                pool,
                                                settings,
                                                host,
                                                shared.homeId(),
                                                cluster ->
                                                        boards.computeIfAbsent(cluster, any -> new QueueStatusCache())))
                                .configure(settings);
                    }
                    return host;
                })
                .toList();
    }

    /** The host through which a user reaches a node. */
    public Optional<Host> host(String pool, @Nullable String node, String user) {
        return hosts(pool).stream()
                .filter(it ->
                        cluster(pool).isPresent() || it.isLocal() || it.name().equals(node))
                .findFirst()
                .map(it -> hostFor(it, user));
    }

    /** The pool, if the config has it as a batch pool. */
    public Optional<BatchPool> cluster(String pool) {
        return Optional.ofNullable(config.get().pools().get(pool))
                .map(Config.PoolConfig::batch)
                .filter(it -> clusters.containsKey(pool) || !listed(pool).isEmpty())
                .map(it -> clusters.get(pool));
    }

    /** Looks at those of a pool's hosts that are due for it or, if {@code afresh}, at all that answer. */
    public List<CompletableFuture<?>> look(String pool, boolean afresh) {
        clouds.configure();
        var looks = new ArrayList<CompletableFuture<?>>();
        for (Host host : listed(pool)) {
            CompletableFuture<?> look = host.look(afresh && host.answers());
            looks.add(cluster(pool)
                    .<CompletableFuture<?>>map(it -> it.after(look))
                    .orElse(look));
        }
        clouds.get(pool).ifPresent(it -> looks.add(it.look(afresh)));
        return looks;
    }

    /** The pools as they are now. This looks at disks, so the loop does not call it. */
    public synchronized List<PoolSnapshot> pools() {
        Map<String, Config.PoolConfig> configured = config.get().pools();
        String full = room.storeFull().orElse(null);
        // The GPUs that the server's machine is found to have go to the pool "local", less those that another lists.
        List<String> listedHere = configured.values().stream()
                .filter(it -> !it.imported())
                .flatMap(it -> it.hosts().stream())
                .filter(it -> it.login() == null && it.gpus() != null)
                .flatMap(it -> requireNonNull(it.gpus()).stream())
                .toList();
        var pools = new ArrayList<PoolSnapshot>();
        clouds.configure();
        configured.forEach((name, pool) -> {
            listed(name).forEach(this::remember);
            List<Node> nodes = listed(name).stream()
                    .map(host -> host.node(gpu -> host.config().login() != null
                            || (name.equals("local") && listedHere.stream().noneMatch(gpu::isNamed))))
                    .toList();
            String replaced = clouds.replaced(name).orElse(null);
            pools.add(cluster(name)
                    .map(it -> it.pool(full))
                    .or(() -> clouds.get(name).filter(it -> replaced == null).map(it -> it.pool(nodes, full)))
                    .orElseGet(() -> new PoolSnapshot(
                            name,
                            pool.type(),
                            "",
                            nodes,
                            null,
                            pool.lostAfter().toMillis(),
                            replaced != null ? replaced : full)));
        });
        return pools;
    }

    public List<String> activities(RunId run) {
        return Stream.of(
                        Stream.concat(hosts.values().stream(), personal.values().stream())
                                .flatMap(it -> it.activities(run).stream()),
                        clusters.values().stream().flatMap(it -> it.activities(run)),
                        clouds.all().flatMap(it -> it.activities(run).stream()))
                .flatMap(it -> it)
                .toList();
    }

    /** Every host of every pool, under each login that has been used there. */
    public Stream<Host> allHosts() {
        return Stream.concat(
                config.get().pools().keySet().stream().flatMap(pool -> hosts(pool).stream()),
                personal.values().stream());
    }

    /** Forgets the pools that were made for other tools' files, unless a run names them. */
    public void retainImported(Set<String> named) throws IOException {
        imported.retain(named);
    }

    /** Lets go of the connections to the hosts of all other pools. */
    public void restAllBut(Set<String> inUse) {
        hosts.forEach((key, host) -> {
            BatchPool cluster = clusters.get(key.pool());
            if (!inUse.contains(key.pool())
                    && (cluster == null || cluster.jobs().isEmpty())) {
                host.rest();
                personal.entrySet().stream()
                        .filter(it -> it.getKey().get(0).equals(host))
                        .forEach(it -> it.getValue().rest());
            }
        });
    }

    @Override
    public String identity(String pool) {
        Config.PoolConfig settings = config.get().pools().get(pool);
        return settings != null && settings.cloud() instanceof OrchestratorConfig service
                ? pool + " " + service.defaultImage()
                : pool;
    }

    @Override
    public List<Map<String, String>> inheritedVariables(Run run, String pool, @Nullable String node, boolean inImage) {
        Config.PoolConfig settings = config.get().pools().get(pool);
        if (settings != null && settings.cloud() instanceof OrchestratorConfig service) {
            return List.of(service.tasks().env());
        }
        // No machine is rented to find out what its login sets.
        if (clouds.get(pool).isPresent()) {
            return inImage && settings != null && settings.cloud() instanceof VmConfig vm
                    ? vm.setups().values().stream()
                            .map(it -> it.host().containers().env())
                            .toList()
                    : List.of(Map.of());
        }
        return listed(pool).stream()
                .filter(host ->
                        node == null || cluster(pool).isPresent() || host.name().equals(node))
                .flatMap(host -> inImage
                        ? Stream.of(host.config().containers().env())
                        : host.isLocal()
                                ? Stream.of(run.environment())
                                : Stream.ofNullable(hostFor(
                                                host, run.terms().owner().user()))
                                        .flatMap(it -> it.loginEnvironment().stream()))
                .toList();
    }

    @Override
    public List<String> digests(RunId run, String pool, @Nullable String node, Launch.Image image) {
        return Stream.concat(
                        hosts(pool).stream()
                                .filter(host -> (node == null || cluster(pool).isPresent())
                                        ? host.answers()
                                        : host.name().equals(node))
                                .flatMap(host -> host.imageDigest(run, image).stream()),
                        clouds.get(pool).stream().flatMap(it -> it.digests(run, image).stream()))
                .distinct()
                .toList();
    }

    void reportTo(Consumer<List<Observation>> listener) {
        reports = listener;
    }

    Backend of(Attempt attempt, String user) {
        // The server's own machine keeps its runner, whatever it is called now and wherever its workspaces are.
        Host listed = attempt.seat() == null
                ? hosts.get(new Key(attempt.pool(), LOGIN_NODE))
                : hosts.getOrDefault(
                        new Key(attempt.pool(), String.valueOf(attempt.node())),
                        hosts.get(new Key(attempt.pool(), "")));
        Host host = listed == null ? null : hostFor(listed, user);
        if (listed == null || host == null) {
            return clouds.get(attempt.pool())
                    .filter(it -> listed == null)
                    .map(it -> it.backend(attempt, reports))
                    .orElseGet(() -> new RemovedHostBackend(reports));
        }
        // That one user can't get in says nothing about the node.
        Consumer<List<Observation>> to = host.equals(listed)
                ? reports
                : all -> reports.accept(all.stream()
                        .filter(it -> !(it instanceof Observation.Silent && listed.answers()))
                        .toList());
        return backends.computeIfAbsent(
                List.of(host, host.config().sharedFs() ? "" : attempt.site()),
                key -> attempt.seat() == null
                        ? requireNonNull(clusters.get(attempt.pool()))
                                .through(host)
                                .backend(attempt.site(), to)
                        : host.backend(attempt.site(), to));
    }

    /** Users with the same name on a host share a runner there. One whose login has left the config keeps the last. */
    private @Nullable Host hostFor(Host listed, String user) {
        HostConfig own = listed.config().loginOf(user).orElse(null);
        Login base = listed.config().login();
        if (own != null
                && (own.login() == null
                        || base == null
                        || Objects.equals(own.login().user(), base.user()))) {
            return listed;
        }
        if (own != null) {
            Host host = personal.computeIfAbsent(
                    List.of(listed, String.valueOf(requireNonNull(own.login()).user())), key -> listed.as(own));
            host.configure(own);
            lastUsed.put(List.of(listed, user), host);
        }
        return lastUsed.get(List.of(listed, user));
    }

    private void remember(Host host) {
        try {
            if (host.config().sharedFs() && !knownSites.contains(host.site())) {
                store.runs().addSite(host.site());
                knownSites.add(host.site());
            }
        } catch (RuntimeException e) {
            LOG.debug("The work folder is recorded once the database can be written", e);
        }
    }

    @Override
    public void close() {
        clouds.close();
        backends.values().parallelStream().forEach(Backend::close);
        restAllBut(Set.of());
    }
}
