package dev.sortie.cloud.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.backend.Activities;
import dev.sortie.backend.Backend;
import dev.sortie.backend.Launch;
import dev.sortie.backend.host.CloudPool;
import dev.sortie.backend.host.Forgotten;
import dev.sortie.backend.host.Host;
import dev.sortie.cloud.rent.Provisioner;
import dev.sortie.cloud.rent.Rental;
import dev.sortie.cloud.rent.Rentals;
import dev.sortie.cloud.rent.Shopping;
import dev.sortie.cloud.rent.Size;
import dev.sortie.files.Disk;
import dev.sortie.model.Outage;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.api.Check;
import dev.sortie.model.api.PoolView;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.HostConfig;
import dev.sortie.model.config.Provider;
import dev.sortie.model.config.Renting;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.model.config.VmConfig;
import dev.sortie.model.plan.Job;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Pool;
import dev.sortie.model.state.PoolLoad;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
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
    private final Shelves shelves;
    private final Shopping shopping;
    private final Machine.Surroundings around;
    private final ExecutorService worker;
    private final ExecutorService errands = Executors.newCachedThreadPool(Threads.named("machine"));
    private final Map<String, Machine> machines = new ConcurrentHashMap<>();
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
            Function<StorageConfig, Shelf> shelf) {
        this.settings = settings;
        this.context = context;
        rentals = new Rentals(
                context.shared().homeId(),
                context.name(),
                config().renting(),
                context.ledger(),
                connect,
                System::currentTimeMillis);
        shelves = new Shelves(context.config(), () -> config().renting().provider(), shelf);
        worker = Executors.newSingleThreadExecutor(Threads.named("rent-" + context.name()));
        around = new Machine.Surroundings(context, rentals, shelves, new Activities(), errands, () -> {
            var unused = round();
        });
        shopping = new Shopping(
                rentals,
                template -> setup(template)
                        .filter(it -> it.singleUse() || it.host().rules().oneTask())
                        .isPresent(),
                (name, template) -> Door.outfit(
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
                .flatMap(it -> machine(it).flatMap(Machine::host).stream())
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
    public Pool pool(List<Node> fixed, @Nullable String paused) {
        VmConfig config = config();
        var nodes = new ArrayList<>(fixed);
        var prices = new HashMap<String, Double>();
        var singleUse = new HashSet<String>();
        for (Rental rental : rentals.all()) {
            nodes.add(machine(rental)
                    .map(it -> it.node(rental, config))
                    .orElseGet(() -> rental.size().node(rental.name(), rentals.status(rental), Node.Rules.NONE)));
            prices.put(rental.name(), rental.price());
            if (Machine.setup(rental, config).singleUse()) {
                singleUse.add(rental.name());
            }
        }
        config.renting()
                .templates()
                .forEach(it ->
                        prices.put(it.name(), requireNonNullElse(it.price(it.spot() != Renting.Spot.NEVER), 0.0)));
        prices.values().removeIf(it -> it == 0);
        return new Pool(
                context.name(),
                settings.type(),
                "",
                nodes,
                null,
                settings.lostAfter().toMillis(),
                paused != null ? paused : rentals.overBudget().orElse(null),
                new Pool.Rental(sizes(config), prices, singleUse));
    }

    private List<Node> sizes(VmConfig config) {
        return config.renting().templates().stream()
                .map(template -> {
                    HostConfig host =
                            requireNonNull(config.setups().get(template.name())).host();
                    return rentals.size(template)
                            .orElse(Size.NONE)
                            .node(
                                    template.name(),
                                    host.drain()
                                            ? "it is drained"
                                            : rentals.closed(template).orElse(null),
                                    host.rules());
                })
                .toList();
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
    private @Nullable String ending(Rental rental, Machine machine, PoolLoad.@Nullable Use use, boolean broke) {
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
                .forEach(rental ->
                        machines.computeIfAbsent(rental.name(), name -> new Machine(rental, backend(name), around)));
        synchronized (backends) {
            if (!known) {
                backends.forEach((name, backend) -> {
                    if (!machines.containsKey(name)) {
                        backend.handTo(Forgotten::new, false);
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
                errands.execute(requireNonNull(machines.remove(name))::close);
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
                                    .map(Machine::fate)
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
            shopping.meet(
                    load.wants(),
                    rentals.all().stream().filter(fresh.or(Rental::coming)).toList());
        }
    }

    private Optional<Machine> machine(Rental rental) {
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
            return known ? requireNonNullElse(backends.get(name), new Forgotten(to)) : backend(name);
        }
    }

    @Override
    public List<String> admit(String step, Job job) {
        VmConfig config = config();
        String pool = "pool '" + context.name() + "'";
        if (!job.staged()) {
            throw SortieException.badInput("step '" + step + "' runs in place, but the machines that " + pool
                    + " rents don't see your folders; use another 'workspace' or pool");
        }
        if (job.image() == null
                && job.build() == null
                && config.setups().values().stream()
                        .anyMatch(it -> it.host().containers().required())) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    pool + " runs only containers; give step '" + step + "' an 'image'");
        }
        return Stream.concat(
                        job.service() == null
                                ? Stream.empty()
                                : Stream.of("your folder on a machine that " + pool
                                        + " rents is deleted with the machine; copy out what you want to keep"),
                        costWarning(config, pool).stream())
                .toList();
    }

    private Optional<String> costWarning(VmConfig config, String pool) {
        String remedy = !(config.renting().provider() instanceof Provider.Ec2)
                ? ""
                : config.orphanAfter().isZero()
                        ? "; 'orphan_after' and 'save_to' let them end themselves"
                        : "; with 'save_to' they save them and end themselves";
        try {
            if (config.saveTo() != null) {
                shelves.resolve(config.saveTo());
                return Optional.empty();
            }
        } catch (IOException e) {
            remedy = "; its 'save_to' is of no use, as " + e.getMessage();
        }
        double dearest = config.renting().templates().stream()
                .mapToDouble(it -> requireNonNullElse(it.price(it.spot() == Renting.Spot.ONLY), 0.0))
                .max()
                .orElse(0);
        return Optional.of("while the server is stopped or asleep, the machines of " + pool
                + " keep their outputs and are paid for"
                + (dearest > 0 ? ", at up to " + Quantities.formatMoney(dearest) + " per hour each" : "") + remedy);
    }

    /** A template that can't be rented is shown too, unless a machine of it tells the story. */
    @Override
    public PoolView view(PoolView seen) {
        var nodes = new ArrayList<>(seen.nodes());
        sizes(config()).stream()
                .filter(size -> size.closed() != null
                        && seen.paused() == null
                        && rentals.all().stream().noneMatch(it -> it.template().equals(size.name())))
                .forEach(it -> nodes.add(new PoolView.NodeView(
                        "(" + it.name() + ")", it.cpus(), 0, it.memory(), 0, List.of(), 0, it.closed())));
        PoolView.Cost cost = rentals.cost();
        boolean priced =
                cost.total() > 0 || config().renting().templates().stream().anyMatch(it -> it.price(true) != null);
        return new PoolView(
                seen.name(), seen.type(), seen.queued(), seen.paused(), nodes, seen.jobs(), priced ? cost : null);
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
        var checks = new ArrayList<>(rentals.check());
        String where = checks.get(0).host();
        try {
            Keys.make(around.folder());
        } catch (IOException e) {
            checks.add(Check.of(
                    where,
                    "ssh-keygen",
                    false,
                    String.valueOf(e.getMessage()),
                    "install the OpenSSH client on the server's machine"));
        }
        String saveTo = config().saveTo();
        try {
            if (saveTo != null) {
                shelves.at(saveTo).uploadAddress("check");
                shelves.at(saveTo).clear("sortie-" + context.shared().homeId() + "-check");
                checks.add(Check.of(where, "save_to", true, saveTo, ""));
            }
        } catch (IOException e) {
            checks.add(Check.of(
                    where,
                    "save_to",
                    false,
                    String.valueOf(e.getMessage()),
                    "correct 'save_to', or the storage's credentials"));
        }
        return checks;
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
        errands.shutdown();
        machines.values().parallelStream().forEach(Machine::close);
        shelves.close();
    }
}
