package dev.sortie.server.service;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Threads;
import dev.sortie.model.api.Check;
import dev.sortie.model.api.NodeChange;
import dev.sortie.model.api.NodeUse;
import dev.sortie.model.api.PoolView;
import dev.sortie.model.config.CloudConfig;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Attempt;
import dev.sortie.pools.batch.BatchPool;
import dev.sortie.pools.host.Host;
import dev.sortie.pools.host.HostLoad;
import dev.sortie.runner.ssh.SshConnections;
import dev.sortie.server.access.Caller;
import dev.sortie.server.loop.Backends;
import dev.sortie.server.loop.LiveConfig;
import dev.sortie.server.loop.Loop;
import dev.sortie.server.remote.Storages;
import dev.sortie.server.runs.Run;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps the loop's pools in step with the config and the hosts, and looks at the hosts that work wants. */
public final class Pools {
    /** How long a request waits for hosts to answer. Slower ones join when they do. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final LiveConfig config;
    private final Backends backends;
    private final Loop loop;
    private final SshConnections logins;
    private final NodeChanges changes;
    private final Storages storages;

    public Pools(
            LiveConfig config,
            Backends backends,
            Loop loop,
            SshConnections logins,
            Storages storages,
            NodeChanges changes) {
        this.changes = changes;
        this.config = config;
        this.backends = backends;
        this.loop = loop;
        this.logins = logins;
        this.storages = storages;
    }

    /** Called every second. */
    public void refresh() {
        config.refresh();
        Set<String> inUse = loop.read((scheduler, now) -> scheduler.poolsInUse());
        inUse.forEach(pool -> backends.look(pool, false));
        backends.restAllBut(inUse);
        publish();
        if (!backends.clouds().isEmpty()) {
            backends.clouds()
                    .steer(
                            loop.read((scheduler, now) -> scheduler.loads(now)),
                            loop.read((scheduler, now) -> scheduler.liveAttempts().stream()
                                    .map(Attempt::pool)
                                    .collect(Collectors.toSet())));
        }
    }

    boolean busy() {
        return backends.clouds().busy();
    }

    /** Refuses a plan that one of its cloud pools could not run, and returns their warnings. */
    private List<String> admit(Plan plan) {
        var warnings = new LinkedHashSet<String>();
        for (Step step : plan.steps()) {
            for (TaskSpec spec : step.specs()) {
                spec.scheduling()
                        .pools()
                        .forEach(pool -> backends.clouds()
                                .get(pool)
                                .ifPresent(it -> warnings.addAll(it.admit(step.name(), spec))));
            }
        }
        return List.copyOf(warnings);
    }

    List<String> warnings(Plan plan) {
        try {
            return backends.clouds().isEmpty() ? List.of() : admit(plan);
        } catch (SortieException sinceReconfigured) {
            return List.of(sinceReconfigured.getMessage());
        }
    }

    public void requireGoodConfig() {
        config.refresh();
        config.error().ifPresent(error -> {
            throw SortieException.badInput(error);
        });
    }

    /** Gives the scheduler fresh facts about the pools that a run names, and refuses what they can't do. */
    void prepareFor(Run run) {
        requireGoodConfig();
        if (!run.terms().remote()) {
            logins.useAgentOf(run.environment());
        }
        PoolPermissions.check(run, config.get());
        for (Step step : run.plan().steps()) {
            for (TaskSpec spec : step.specs()) {
                if (spec.data().publish() != null) {
                    storages.resolve(spec.data().publish(), Storages.Asker.of(run));
                }
                if (requireNonNullElse(spec.reporting().heartbeat(), 0L) > 0
                        && config.get().server().url() == null
                        && spec.scheduling().pools().stream()
                                .map(config.get().pools()::get)
                                .anyMatch(it -> it != null
                                        && (it.batch() != null || CloudConfig.SERVICE_TYPES.contains(it.type())))) {
                    throw SortieException.badInput("step '" + step.name()
                            + "' has a heartbeat, which from a cluster needs a server with a 'url'");
                }
                if (spec.scheduling().resources().containsKey("gpu_memory")
                        && spec.scheduling().pools().stream()
                                .anyMatch(it -> backends.cluster(it).isPresent())) {
                    throw SortieException.badInput("step '" + step.name()
                            + "' asks for 'gpu_memory', which a batch scheduler can't promise; ask for a 'gpu_type'");
                }
                if (!spec.staged()
                        && spec.scheduling().pools().stream()
                                .flatMap(pool -> backends.hosts(pool).stream())
                                .anyMatch(host -> !host.config().sharedFs())) {
                    throw SortieException.badInput("step '" + step.name()
                            + "' runs in place, which on other hosts needs 'shared_fs: true' in the pool's config");
                }
            }
        }
        await(run.plan().pools().stream()
                .flatMap(pool -> backends.look(pool, false).stream())
                .toList());
        admit(run.plan());
    }

    public void change(String pool, String node, NodeChange change) {
        requireGoodConfig();
        changes.set(
                backends.pools().stream()
                        .filter(it -> it.name().equals(pool))
                        .findFirst()
                        .orElseThrow(() -> noPool(pool)),
                node,
                change);
        publish();
    }

    public List<NodeUse> use() {
        return loop.read((scheduler, now) -> scheduler.explainer().pools()).stream()
                .flatMap(pool -> {
                    Map<String, HostLoad> loads = backends.hosts(pool.name()).stream()
                            .collect(Collectors.toMap(Host::name, Host::load, (a, b) -> a));
                    return pool.nodes().stream().map(node -> {
                        Optional<HostLoad> load = Optional.ofNullable(loads.get(node.name()));
                        return new NodeUse(
                                pool.name(),
                                node.name(),
                                load.map(HostLoad::cpus).orElse(null),
                                load.map(HostLoad::memory).orElse(null),
                                load.map(HostLoad::gpus).orElse(Map.of()),
                                changes.of(pool.name(), node.name()));
                    });
                })
                .toList();
    }

    private SortieException noPool(String pool) {
        return SortieException.notFound("there is no pool '" + pool + "' in the config"
                + Spelling.hint(pool, config.get().pools().keySet()));
    }

    /** With {@code quick}, hosts are looked at only as that is due, and are not waited for. */
    public List<PoolView> views(Caller caller, boolean quick) {
        requireGoodConfig();
        Set<String> inUse = loop.read((scheduler, now) -> scheduler.poolsInUse());
        List<String> shown = config.get().pools().entrySet().stream()
                .filter(it -> !it.getValue().imported() || inUse.contains(it.getKey()))
                .map(Map.Entry::getKey)
                .toList();
        Map<String, String> teams = loop.read((scheduler, now) -> scheduler.runs().stream()
                .flatMap(it -> scheduler.record(it).stream())
                .collect(Collectors.toMap(
                        it -> it.id().text(), it -> it.terms().owner().team())));
        List<CompletableFuture<?>> looks = shown.stream()
                .flatMap(pool -> backends.look(pool, !quick).stream())
                .toList();
        if (!quick) {
            await(looks);
        }
        Stream<PoolView> stranded = backends.clouds().stranded().entrySet().stream()
                .map(it -> new PoolView(it.getKey(), "removed", 0, it.getValue(), List.of(), List.of(), null));
        return Stream.concat(
                        loop.read((scheduler, now) -> scheduler.explainer().pools()).stream()
                                .filter(it -> shown.contains(it.name()))
                                .map(view -> backends.cluster(view.name())
                                        .map(it -> view.withJobs(it.jobs()))
                                        .or(() -> backends.clouds()
                                                .get(view.name())
                                                .map(it -> it.view(view)))
                                        .orElse(view))
                                .map(view -> view.withHolders(hidingOthers(caller, teams))),
                        stranded)
                .toList();
    }

    private static UnaryOperator<String> hidingOthers(Caller caller, Map<String, String> teams) {
        return holder -> {
            String team = teams.getOrDefault(holder.substring(0, holder.indexOf('/')), "?");
            return caller.sees(team) ? holder : "team " + team;
        };
    }

    public List<Check> check(String pool) throws IOException {
        requireGoodConfig();
        if (!config.get().pools().containsKey(pool)) {
            throw noPool(pool);
        }
        ExecutorService checkers = Executors.newFixedThreadPool(16, Threads.named("check"));
        try {
            var jobs = new ArrayList<Callable<List<Check>>>();
            publish();
            backends.clouds().get(pool).ifPresent(it -> jobs.add(it::check));
            backends.hosts(pool)
                    .forEach(host -> jobs.add(
                            () -> backends.cluster(pool).map(BatchPool::check).orElseGet(host::check)));
            return Threads.all(checkers, jobs).stream().flatMap(List::stream).toList();
        } finally {
            checkers.shutdown();
            publish();
        }
    }

    synchronized void publish() {
        loop.setPools(
                backends.pools().stream().map(changes::applied).toList(),
                config.get().policy());
    }

    private void await(List<? extends CompletableFuture<?>> looks) {
        CompletableFuture.allOf(looks.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        publish();
    }
}
