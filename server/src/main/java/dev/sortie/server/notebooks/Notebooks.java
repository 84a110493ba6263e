package dev.sortie.server.notebooks;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Home;
import dev.sortie.model.Outage;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Threads;
import dev.sortie.model.api.Notebook;
import dev.sortie.model.api.ResourcesView;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Secret;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.PlannedTask;
import dev.sortie.model.plan.Service;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.Phase;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.pool.PoolHost;
import dev.sortie.server.access.SignIn;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.launch.Run;
import dev.sortie.server.loop.PoolRegistry;
import dev.sortie.server.loop.SchedulerLoop;
import dev.sortie.server.principal.Principal;
import dev.sortie.server.tasks.Reasons;
import dev.sortie.store.CatalogueTable;
import dev.sortie.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves each notebook for as long as its run goes on, and stops those that are idle. */
public final class Notebooks implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Notebooks.class);
    private static final int ENDED_LISTED = 10;

    /**
     * What lets a notebook keep its address over a restart.
     *
     * @param key goes into each of its {@link NotebookKeys}, and is none itself
     * @param doors the server's port for each of its own
     */
    record Kept(RunId run, String key, Map<Integer, Integer> doors, boolean reclaimed) {}

    private final Store store;
    private final SchedulerLoop loop;
    private final LoadedRuns loadedRuns;
    private final PoolRegistry registry;
    private final UserFolders folders;
    private final Reasons reasons;
    private final Supplier<Config> config;
    private final ProxyPorts proxyPorts;
    private final NotebookKeys keys;
    private final CatalogueTable<Kept> table;
    private final Map<RunId, ActiveNotebook> served = new ConcurrentHashMap<>();
    private final Map<RunId, String> shut = new ConcurrentHashMap<>();
    private final ExecutorService lookers = Executors.newCachedThreadPool(Threads.named("notebook"));

    public Notebooks(
            Store store,
            SchedulerLoop loop,
            LoadedRuns loadedRuns,
            PoolRegistry registry,
            UserFolders folders,
            Reasons reasons,
            Supplier<Config> config)
            throws IOException {
        this.store = store;
        this.loop = loop;
        this.loadedRuns = loadedRuns;
        this.registry = registry;
        this.folders = folders;
        this.reasons = reasons;
        this.config = config;
        proxyPorts = new ProxyPorts(() -> config.get().server(), Home.thisHost());
        keys = new NotebookKeys(store);
        table = new CatalogueTable<>(store, "notebook", Kept.class);
    }

    /** The plan of a new notebook. It has to be submitted, and {@link #refresh} called, before the next is made. */
    public Plan plan(RunId id, Notebook.Request request, Principal principal) {
        proxyPorts.check();
        long usual = config.get().server().notebooks().idle().toSeconds();
        long idle = request.idle() == null ? usual : Quantities.seconds(request.idle());
        if (idle < 1 || (idle > usual && !principal.user().admin())) {
            throw SortieException.badInput(
                    "a notebook may be idle for 1s to " + Quantities.formatSeconds((double) usual) + " on this server");
        }
        table.change(
                Map.of(),
                table.all().stream()
                        .map(Kept::run)
                        .filter(it -> store.runs().get(it).isEmpty())
                        .map(RunId::text)
                        .toList());
        Set<Integer> taken = served.values().stream()
                .flatMap(it -> it.service.ports().stream())
                .flatMap(it -> it.candidates().stream())
                .collect(Collectors.toSet());
        return NotebookPlans.of(
                id,
                request,
                principal.name(),
                folders.home(NotebookPlans.pool(request), principal.name()).orElse(null),
                idle,
                taken,
                store.files().results(id));
    }

    /** Called every second. */
    public synchronized void refresh() {
        if (lookers.isShutdown()) {
            return;
        }
        List<RunRecord> running = loop.read((scheduler, now) -> scheduler.runs().stream()
                .filter(scheduler::running)
                .flatMap(it -> scheduler.record(it).stream())
                .filter(it -> it.listing().notebook())
                .toList());
        for (RunId id : Set.copyOf(served.keySet())) {
            if (running.stream().noneMatch(it -> it.id().equals(id))) {
                requireNonNull(served.remove(id)).close();
                shut.remove(id);
            }
        }
        Map<RunId, Attempt> attempts = running.isEmpty()
                ? Map.of()
                : loop.read((scheduler, now) -> scheduler.liveAttempts().stream()
                        .filter(it -> it.phase() == Phase.RUNNING)
                        .collect(Collectors.toMap(it -> it.id().run(), it -> it, (a, b) -> b)));
        for (RunRecord record : running) {
            try {
                ActiveNotebook it =
                        served.computeIfAbsent(record.id(), id -> new ActiveNotebook(loadedRuns.get(record)));
                open(it);
                Attempt attempt = attempts.get(record.id());
                if (attempt == null) {
                    it.markNotRunning();
                } else if (it.beingLookedAt.compareAndSet(false, true)) {
                    lookers.execute(() -> check(it, attempt));
                }
            } catch (IOException | RuntimeException e) {
                shut.put(record.id(), "it can't be served: " + e.getMessage());
            }
        }
        closeRevoked();
    }

    /** Closes the connections of those who have lost their access. */
    public void closeRevoked() {
        try {
            served.values().forEach(it -> it.proxies.values().forEach(NotebookProxy::closeRevoked));
        } catch (Outage e) {
            LOG.debug("Keys are checked again once the database is back", e);
        }
    }

    /** All that run, and the latest others. */
    public List<Notebook> list(Principal principal, SignIn signIn) {
        var ended = new AtomicInteger();
        return table.all().stream()
                .flatMap(it -> store.runs().get(it.run()).stream())
                .filter(it -> principal.sees(it.terms().owner().team()))
                .sorted(Comparator.comparingLong(RunRecord::sequence).reversed())
                .filter(it -> it.state() == RunState.RUNNING || ended.incrementAndGet() <= ENDED_LISTED)
                .map(it -> view(it, principal, signIn))
                .toList();
    }

    public Notebook view(RunRecord record, Principal principal, SignIn signIn) {
        Run run = loadedRuns.get(record);
        Service service =
                run.plan().service().orElseThrow(() -> SortieException.notFound(record.id() + " is not a notebook"));
        PlannedTask task = run.graph().task(new TaskId(run.plan().steps().get(0).name(), 1));
        String pool = task.spec().scheduling().pools().get(0);
        Optional<Attempt> attempt = store.runs().attempts(run.id(), task.id()).stream()
                .filter(Attempt::started)
                .reduce((earlier, later) -> later);
        ActiveNotebook live = record.state() == RunState.RUNNING ? served.get(run.id()) : null;
        Optional<String> warning = warning(record);
        Notebook.State state;
        if (record.state() == RunState.FAILED) {
            state = Notebook.State.FAILED;
        } else if (record.state() != RunState.RUNNING
                || !record.cancelledSteps().isEmpty()) {
            state = Notebook.State.STOPPED;
        } else if (attempt.filter(it -> it.phase().current()).isEmpty()) {
            state = Notebook.State.WAITING;
        } else if (live == null || !live.ready()) {
            state = Notebook.State.STARTING;
        } else {
            state = warning.isPresent() && !shut.containsKey(run.id()) ? Notebook.State.IDLE : Notebook.State.RUNNING;
        }
        Owner owner = record.terms().owner();
        Optional<String> key = table.get(run.id().text())
                .filter(it -> live != null && principal.name().equals(owner.user()) && principal.worksFor(owner.team()))
                .map(it -> keys.of(it.key(), owner, signIn));
        return new Notebook(
                run.id(),
                record.name(),
                record.terms().owner().team(),
                service.user(),
                run.plan().project(),
                pool,
                attempt.map(Attempt::node).orElse(null),
                ResourcesView.of(task.resources()),
                state,
                warning.or(() -> state == Notebook.State.WAITING || state == Notebook.State.FAILED
                                ? reasons.of(run, record, null).stream()
                                        .findFirst()
                                        .map(it -> "it " + it.reason())
                                : Optional.empty())
                        .orElse(null),
                attempt.flatMap(it -> registry.host(pool, it.node(), service.user()))
                        .map(it -> it.userFolder(service.user()))
                        .orElse(null),
                service.ports().stream()
                        .map(port -> new Notebook.Port(
                                port.number(),
                                Optional.ofNullable(live)
                                        .map(it -> it.proxies.get(port.number()))
                                        .flatMap(proxy -> key.map(
                                                it -> proxyPorts.url(proxy.port()) + "/?" + AccessCheck.KEY + "=" + it))
                                        .orElse(null)))
                        .toList(),
                service.idleSeconds(),
                Instant.ofEpochMilli(record.submittedAt()));
    }

    /** That a notebook is about to be stopped for being idle, or was. */
    public Optional<String> warning(RunRecord record) {
        if (!record.listing().notebook()) {
            return Optional.empty();
        }
        if (record.state() != RunState.RUNNING) {
            return table.get(record.id().text())
                    .filter(Kept::reclaimed)
                    .map(it -> "it was stopped for being idle; its folder is kept, and 'sortie retry " + record.id()
                            + "' starts it again");
        }
        return Optional.ofNullable(shut.get(record.id()))
                .or(() -> Optional.ofNullable(served.get(record.id())).stream()
                        .flatMapToLong(it -> it.clock.secondsLeft(System.nanoTime()).stream())
                        .mapToObj(left -> "it is idle, and is stopped in " + Quantities.formatSeconds((double) left)
                                + " unless it is used")
                        .findFirst());
    }

    private void open(ActiveNotebook notebook) throws IOException {
        RunId id = notebook.run.id();
        if (notebook.proxies.size() == notebook.service.ports().size() && !shut.containsKey(id)) {
            return;
        }
        Kept before = table.get(id.text())
                .orElseGet(() -> new Kept(id, Secret.random().reveal(), Map.of(), false));
        var ports = new HashMap<>(before.doors());
        Predicate<String> admits =
                key -> keys.valid(key, before.key(), notebook.run.terms().owner());
        table.put(id.text(), before);
        for (Service.Port port : notebook.service.ports()) {
            if (!notebook.proxies.containsKey(port.number())) {
                notebook.proxies.put(
                        port.number(),
                        proxyPorts.open(ports.getOrDefault(port.number(), 0), notebook.target(port.number(), admits)));
            }
        }
        notebook.proxies.forEach((number, proxy) -> ports.put(number, proxy.port()));
        table.put(id.text(), new Kept(id, before.key(), ports, false));
        shut.remove(id);
    }

    private void check(ActiveNotebook notebook, Attempt attempt) {
        RunId id = notebook.run.id();
        try {
            String user = notebook.service.user();
            PoolHost host = registry.host(attempt.pool(), attempt.node(), user)
                    .orElseThrow(() -> new IOException("its host has left the config"));
            if (!notebook.ready()) {
                folders.remember(attempt.pool(), user, host.name());
            }
            if (notebook.check(attempt, host, store.files().log(attempt.id()))) {
                LOG.info("Stopping the idle notebook {}", id);
                table.get(id.text()).ifPresent(it -> table.put(id.text(), new Kept(id, it.key(), it.doors(), true)));
                loop.change(notebook.run, (scheduler, now) -> scheduler.cancel(id, null, now));
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("No news of {}", id, e);
        } finally {
            notebook.beingLookedAt.set(false);
        }
    }

    @Override
    public synchronized void close() {
        lookers.shutdownNow();
        served.values().forEach(ActiveNotebook::close);
    }
}
