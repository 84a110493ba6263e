package dev.sortie.pools.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Disk;
import dev.sortie.model.Outage;
import dev.sortie.model.RunId;
import dev.sortie.model.Threads;
import dev.sortie.model.api.Check;
import dev.sortie.model.api.PoolView;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Provider;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.model.config.VmConfig;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.PoolLoad;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.pool.Activities;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Launch;
import dev.sortie.pool.RemovedHostBackend;
import dev.sortie.pools.host.CloudPool;
import dev.sortie.pools.host.Host;
import dev.sortie.pools.vm.rent.Provisioner;
import dev.sortie.pools.vm.rent.Rental;
import dev.sortie.pools.vm.rent.Rentals;
import dev.sortie.pools.vm.rent.ScaleUpPlanner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rents machines for what waits, and gives them back. One worker does all that waits for the provider or the ledger. */
public final class VmPool implements CloudPool {
    private static final Logger LOG = LoggerFactory.getLogger(VmPool.class);

    private final Context context;
    private final Rentals rentals;
    private final ShutdownStorages shutdownStorages;
    private final ScaleUpPlanner scaleUp;
    private final RentedMachine.Surroundings around;
    private final ExecutorService worker;
    private final ExecutorService background = Executors.newCachedThreadPool(Threads.named("machine"));
    private final Map<String, RentedMachine> machines = new ConcurrentHashMap<>();
    /** Also for attempts that are adopted before the ledger could be read. */
    private final Map<String, MachineBackend> backends = new ConcurrentHashMap<>();

    private final AtomicReference<@Nullable PoolLoad> unmet = new AtomicReference<>();
    private volatile Config.PoolConfig settings;
    private volatile Consumer<List<Observation>> reports = observations -> {};
    private volatile boolean known;
    private volatile boolean closed;
    private @Nullable CompletableFuture<?> nextRound;

    public VmPool(
            Config.PoolConfig settings,
            Context context,
            Function<Provider, Provisioner> connect,
            Function<StorageConfig, ShutdownStorage> openStorage) {
        this.settings = settings;
        this.context = context;
        rentals = new Rentals(
                context.shared().homeId(),
                context.name(),
                config().renting(),
                context.ledger(),
                connect,
                System::currentTimeMillis);
        shutdownStorages =
                new ShutdownStorages(context.config(), () -> config().renting().provider(), openStorage);
        worker = Executors.newSingleThreadExecutor(Threads.named("rent-" + context.name()));
        around =
                new RentedMachine.Surroundings(context, rentals, shutdownStorages, new Activities(), background, () -> {
                    var unused = round();
                });
        scaleUp = new ScaleUpPlanner(
                rentals,
                template -> setup(template)
                        .filter(it -> it.singleUse() || it.host().rules().oneTask())
                        .isPresent(),
                (name, template) -> MachineLogin.outfit(
                        config(),
                        setup(template.name()).orElseThrow(() -> new IOException("its template has left the config")),
                        around.folder()));
        try {
            takeStock();
        } catch (Outage e) {
            LOG.debug("The ledger is read once the database is back", e);
        }
    }

    private VmConfig config() {
        return (VmConfig) requireNonNull(settings.cloud());
    }

    private Optional<VmConfig.Setup> setup(String template) {
        return Optional.ofNullable(config().setups().get(template));
    }

    @Override
    public void configure(Config.PoolConfig next) {
        settings = next;
        rentals.configure(config().renting());
    }

    @Override
    public List<Host> hosts() {
        return rentals.all().stream()
                .filter(it -> it.state() == Rental.State.READY)
                .flatMap(it -> machine(it).flatMap(RentedMachine::host).stream())
                .toList();
    }

    @Override
    public CompletableFuture<?> look(boolean afresh) {
        var looks = new ArrayList<CompletableFuture<?>>();
        hosts().forEach(host -> looks.add(host.look(afresh && host.answers())));
        if (config().renting().templates().stream()
                .anyMatch(it -> rentals.size(it).isEmpty())) {
            looks.add(round());
        }
        return CompletableFuture.allOf(looks.toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public PoolSnapshot pool(List<Node> fixed, @Nullable String paused) {
        return new VmViews(rentals, config()).pool(context.name(), settings, fixed, this::machine, paused);
    }

    @Override
    public void steer(PoolLoad load) {
        long now = System.currentTimeMillis();
        boolean broke = rentals.overBudget().isPresent();
        for (Rental rental : rentals.all()) {
            if (!rental.coming()) {
                PoolLoad.Use use = load.nodes().get(rental.name());
                machine(rental)
                        .ifPresent(it -> it.drain.steer(
                                use,
                                it.backend.busy(),
                                ending(rental, it, use, broke),
                                config().renting().idle(),
                                now));
            }
        }
        unmet.set(load);
        var unused = round();
    }

    /** Why a machine is to take no more work, apart from being idle. */
    private @Nullable String ending(Rental rental, RentedMachine machine, PoolLoad.@Nullable Use use, boolean broke) {
        VmConfig.Setup setup = setup(rental.template()).orElse(null);
        if (rental.ending() != null) {
            return rental.ending().why();
        }
        if (broke) {
            return "its pool has spent its budget";
        }
        if (setup == null || setup.host().drain()) {
            return setup == null ? "its template has left the config" : "it is drained";
        }
        return setup.singleUse() && (machine.inherited || (use != null && use.usedAt() > 0))
                ? "it serves one task"
                : null;
    }

    /** The worker's next round, which has not begun yet. */
    private synchronized CompletableFuture<?> round() {
        if (closed) {
            return CompletableFuture.completedFuture(true);
        }
        CompletableFuture<?> next = nextRound != null ? nextRound : CompletableFuture.runAsync(this::work, worker);
        nextRound = next;
        return next;
    }

    private void work() {
        synchronized (this) {
            nextRound = null;
        }
        try {
            // A machine that is known to be there has to hear from its server, however long the provider takes.
            advance();
            reconcile();
            advance();
            rent();
        } catch (Outage e) {
            LOG.debug("Pool {} waits for the database", context.name(), e);
        } catch (RuntimeException e) {
            if (!closed) {
                LOG.error("The pool {} failed, and tries again", context.name(), e);
            }
        }
    }

    private void takeStock() {
        rentals.load();
        rentals.all()
                .forEach(rental -> machines.computeIfAbsent(
                        rental.name(), name -> new RentedMachine(rental, backend(name), around)));
        synchronized (backends) {
            if (!known) {
                backends.forEach((name, backend) -> {
                    if (!machines.containsKey(name)) {
                        backend.handTo(RemovedHostBackend::new, false);
                    }
                });
                known = true;
            }
        }
    }

    private void advance() {
        takeStock();
        for (Rental rental : closed ? List.<Rental>of() : rentals.all()) {
            try {
                requireNonNull(machines.get(rental.name())).advance(rental, config(), settings.lostAfter());
            } catch (IOException e) {
                String said = Disk.describe(e, around.folder());
                LOG.warn("Machine {} can't be seen to: {}", rental.name(), said);
                rentals.remark(rental.name(), said);
            }
        }
        for (String name : List.copyOf(machines.keySet())) {
            if (rentals.get(name).isEmpty()) {
                background.execute(requireNonNull(machines.remove(name))::close);
                backends.remove(name);
            }
        }
    }

    /** A failure on a spot machine is reported once the provider has said whether the machine is being taken back. */
    private void reconcile() {
        var doubts = new HashMap<String, Integer>();
        machines.forEach((name, it) -> doubts.put(name, it.backend.doubts()));
        long before = rentals.awake();
        rentals.reconcile(machines.values().stream().anyMatch(it -> it.backend.worried())
                || !hosts().stream().allMatch(Host::answers));
        if (rentals.awake() > before || rentals.trouble().isPresent()) {
            doubts.forEach((name, count) -> backend(name)
                    .resolve(
                            count,
                            rentals.get(name)
                                    .map(Rental::ending)
                                    .filter(Rental.Ending::reclaimed)
                                    .map(RentedMachine::fate)
                                    .orElse(null)));
        }
    }

    private void rent() {
        PoolLoad load = unmet.getAndSet(null);
        if (rentals.overBudget().isPresent()) {
            rentals.all().stream()
                    .filter(Rental::coming)
                    .forEach(it -> rentals.giveBack(it.name(), "its pool has spent its budget"));
        } else if (load != null) {
            Predicate<Rental> fresh = it -> it.state() == Rental.State.READY
                    && Optional.ofNullable(load.nodes().get(it.name()))
                            .filter(use -> use.usedAt() > 0)
                            .isEmpty();
            scaleUp.meet(
                    load.wants(),
                    rentals.all().stream().filter(fresh.or(Rental::coming)).toList());
        }
    }

    private Optional<RentedMachine> machine(Rental rental) {
        return Optional.ofNullable(machines.get(rental.name()));
    }

    private MachineBackend backend(String name) {
        return backends.computeIfAbsent(name, it -> new MachineBackend(seen -> reports.accept(seen)));
    }

    @Override
    public Backend backend(Attempt attempt, Consumer<List<Observation>> to) {
        reports = to;
        String name = String.valueOf(attempt.node());
        synchronized (backends) {
            return known ? requireNonNullElse(backends.get(name), new RemovedHostBackend(to)) : backend(name);
        }
    }

    @Override
    public List<String> admit(String step, TaskSpec spec) {
        return VmAdmission.warnings("pool '" + context.name() + "'", config(), shutdownStorages, step, spec);
    }

    @Override
    public PoolView view(PoolView seen) {
        return new VmViews(rentals, config()).view(seen);
    }

    @Override
    public Optional<String> whyWaiting(Attempt attempt) {
        return rentals.get(String.valueOf(attempt.node()))
                .filter(it -> it.state() != Rental.State.READY)
                .map(it -> it.name() + ": " + rentals.status(it));
    }

    @Override
    public List<String> activities(RunId run) {
        return Stream.concat(
                        around.activities().of(run).stream(),
                        hosts().stream().flatMap(it -> it.activities(run).stream()))
                .toList();
    }

    /** Only a machine can tell what an image's name stands for there. */
    @Override
    public List<String> digests(RunId run, Launch.Image image) {
        return List.of();
    }

    @Override
    public List<Check> check() {
        return VmChecks.run(around, config());
    }

    @Override
    public boolean busy() {
        return rentals.busy();
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        rentals.close();
        worker.shutdown();
        background.shutdown();
        machines.values().parallelStream().forEach(RentedMachine::close);
        shutdownStorages.close();
    }
}
