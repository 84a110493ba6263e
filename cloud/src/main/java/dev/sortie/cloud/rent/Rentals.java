package dev.sortie.cloud.rent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Hash;
import dev.sortie.model.Outage;
import dev.sortie.model.Quantities;
import dev.sortie.model.api.Check;
import dev.sortie.model.api.PoolView;
import dev.sortie.model.config.Provider;
import dev.sortie.model.config.Renting;
import dev.sortie.model.config.Secret;
import dev.sortie.model.state.Ledger;
import dev.sortie.model.state.Node;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pool's machines. Each is recorded before it is ordered, ordered once, and deleted until the provider confirms that it
 * is gone. Only machines with the pool's tag and one of its names are ever touched.
 *
 * <p>{@link #load}, {@link #reconcile}, {@link #rent}, {@link #ready}, {@link #giveBack}, {@link #failed} and {@link
 * #settle} wait for the provider or the ledger, may throw an {@link Outage}, and are for one thread. Any may call the rest.
 */
public final class Rentals implements AutoCloseable {
    /** How long after an order a provider may still not show the machine. */
    static final long DOUBT_MILLIS = 120_000;

    private static final Logger LOG = LoggerFactory.getLogger(Rentals.class);
    private static final long CHANGING_MILLIS = 1_900;
    private static final long STEADY_MILLIS = 30_000;
    private static final long SWEEP_MILLIS = 600_000;
    private static final int LONGEST_POOL_NAME = 30;

    /** What a pool gives a machine: its user data, if not the template's, and the {@link Rental#notes}. */
    public record Outfit(@Nullable Secret userData, Map<String, String> notes) {}

    /** Makes an outfit. */
    public interface Outfitter {
        Outfit of(String name, Renting.Template template) throws IOException;
    }

    private final String owner;
    private final Ledger ledger;
    private final Function<Provider, Provisioner> connect;
    private final LongSupplier clock;
    private final Map<String, Rental> rentals = new ConcurrentSkipListMap<>();
    /** By place. One that the config has left stays, for the machines that are there. */
    private final Map<String, Provisioner> provisioners = new ConcurrentHashMap<>();

    private final Map<Renting.Template, Size> sizes = new ConcurrentHashMap<>();
    private final Map<Renting.Template, String> unsized = new ConcurrentHashMap<>();
    /** What each machine last waited for. */
    private final Map<String, String> remarks = new ConcurrentHashMap<>();

    private final Map<String, Long> bootingSince = new HashMap<>();
    private final Backoff backoff = new Backoff();
    private volatile Renting config;
    private volatile double settled;
    private final AtomicLong awake = new AtomicLong();
    private volatile boolean loaded;
    private volatile boolean closed;
    private volatile @Nullable String trouble;
    private @Nullable Renting applied;
    private String place = "";
    private long askedAt;
    private long orderedAt;
    private int failures;

    /** {@code clock} gives milliseconds since 1970. Nothing is asked of anyone yet. */
    public Rentals(
            String homeId,
            String pool,
            Renting config,
            Ledger ledger,
            Function<Provider, Provisioner> connect,
            LongSupplier clock) {
        // UCloud takes names of up to 63 characters.
        owner = "sortie-" + homeId + "-"
                + (pool.length() <= LONGEST_POOL_NAME
                        ? pool
                        : pool.substring(0, LONGEST_POOL_NAME - 8)
                                + Hash.ofParts(List.of(pool)).hex().substring(0, 8));
        this.config = config;
        this.ledger = ledger;
        this.connect = connect;
        this.clock = clock;
    }

    public void configure(Renting next) {
        config = next;
    }

    public Renting config() {
        return config;
    }

    /** Reads the ledger, unless that has been done. */
    public void load() {
        if (!loaded) {
            rentals.putAll(ledger.machines(Rental.class));
            settled = ledger.settled();
            loaded = true;
        }
    }

    public boolean loaded() {
        return loaded;
    }

    /** By name. Those that are gone stay until they are settled. */
    public List<Rental> all() {
        return List.copyOf(rentals.values());
    }

    public Optional<Rental> get(String name) {
        return Optional.ofNullable(rentals.get(name));
    }

    /** Nothing until the provider has told it. */
    public Optional<Size> size(Renting.Template template) {
        return Optional.ofNullable(sizes.get(template));
    }

    /** Milliseconds in which the provider could be asked. Deadlines count these, so that sleep and outages end nothing. */
    public long awake() {
        return awake.get();
    }

    /** Why the provider could not be asked the last time, if so. */
    public Optional<String> trouble() {
        return Optional.ofNullable(trouble);
    }

    /** Whether there are machines to see to. */
    public boolean busy() {
        return !loaded || rentals.values().stream().anyMatch(it -> it.state() != Rental.State.KEPT);
    }

    public PoolView.Cost cost() {
        long now = clock.getAsLong();
        return new PoolView.Cost(
                settled
                        + rentals.values().stream()
                                .mapToDouble(it -> it.cost(now))
                                .sum(),
                existing().mapToDouble(Rental::price).sum(),
                config.budget());
    }

    /** The reason to pause the pool, if it has reached its budget. */
    public Optional<String> overBudget() {
        PoolView.Cost cost = cost();
        return Optional.ofNullable(cost.budget())
                .filter(budget -> cost.total() >= budget)
                .map(budget -> "it has spent its budget of " + Quantities.formatMoney(budget)
                        + "; raise 'budget' in its config");
    }

    /** Why no more machines of a template will come, if none will. */
    public Optional<String> closed(Renting.Template template) {
        return existing().anyMatch(it -> it.coming() && it.template().equals(template.name()))
                ? Optional.empty()
                : whyNot(template);
    }

    /** What a machine that is not ready is doing, as a phrase that starts with "it". */
    public String status(Rental rental) {
        String why = rental.ending() == null ? "" : ", as " + rental.ending().why();
        String remark =
                rental.state() == Rental.State.GONE ? null : trouble != null ? trouble : remarks.get(rental.name());
        return switch (rental.state()) {
                    case ORDERED -> "it is being created";
                    case BOOTING -> "it is booting";
                    case READY -> "it is ready";
                    case KEPT -> "it is kept for debugging" + why;
                    case DELETING -> "it is being deleted" + why;
                    case GONE -> "it is gone" + why;
                }
                + (remark == null ? "" : " (" + remark + ")");
    }

    /** Tests the account and the templates afresh, and rents nothing. */
    public List<Check> check() {
        Renting now = config;
        var checks = new ArrayList<Check>();
        try (Provisioner provisioner = connect.apply(now.provider())) {
            String where = provisioner.place();
            try {
                long machines = provisioner.list(owner).stream()
                        .filter(it -> it.state() != Vm.State.GONE)
                        .count();
                checks.add(Check.of(
                        where, "account", true, Quantities.count(machines, "machine") + " with the tag " + owner, ""));
            } catch (IOException e) {
                return List.of(Check.of(
                        where,
                        "account",
                        false,
                        String.valueOf(e.getMessage()),
                        "correct the pool's address, region and credentials"));
            }
            for (Renting.Template template : now.templates()) {
                try {
                    checks.add(Check.of(
                            where,
                            template.name(),
                            true,
                            provisioner
                                    .size(template)
                                    .under(template)
                                    .node("", null, Node.Rules.NONE)
                                    .describe(),
                            ""));
                } catch (IOException e) {
                    checks.add(Check.of(
                            where,
                            template.name(),
                            false,
                            String.valueOf(e.getMessage()),
                            "correct the template's keys, or the account's permissions"));
                }
            }
        }
        return checks;
    }

    /** Says what a booting machine waits for. */
    public void remark(String name, String text) {
        if (get(name).filter(Rental::coming).isPresent()) {
            remarks.put(name, text);
        }
    }

    /**
     * Brings the records in line with the provider, and the provider with the records, if that is due. Call it every second.
     *
     * @param soon whether to ask as often as while machines boot
     */
    public void reconcile(boolean soon) {
        load();
        long now = clock.getAsLong();
        boolean changing =
                soon || rentals.values().stream().anyMatch(it -> it.coming() || it.state() == Rental.State.DELETING);
        long pause = failures > 0
                ? Math.min(STEADY_MILLIS, CHANGING_MILLIS << Math.min(failures, 10))
                : changing
                        ? CHANGING_MILLIS
                        : rentals.isEmpty() && now - orderedAt > 2 * DOUBT_MILLIS ? SWEEP_MILLIS : STEADY_MILLIS;
        if (closed || (config.equals(applied) && now >= askedAt && now - askedAt < pause)) {
            return;
        }
        long gap = askedAt == 0 ? 0 : Math.max(0, Math.min(now - askedAt, STEADY_MILLIS + 5000));
        askedAt = now;
        apply();
        boolean smooth = true;
        for (Rental rental : all()) {
            if (!provisioners.containsKey(rental.place())) {
                remarks.put(
                        rental.name(),
                        "it is at " + rental.place() + ", which the config no longer names; put that back");
            }
        }
        for (Provisioner provisioner : provisioners.values()) {
            smooth &= reconcile(provisioner, now);
        }
        if (trouble == null) {
            awake.addAndGet(gap);
            smooth &= learnSizes();
            endSlowBoots();
        }
        failures = smooth ? 0 : failures + 1;
    }

    /** The price per hour at which a machine of a template could be ordered now. Infinite if it has none. */
    Optional<Double> offer(Renting.Template template) {
        return whyNot(template).isPresent()
                        || !sizes.containsKey(template)
                        || existing().filter(Rental::coming).count() >= config.maxBooting()
                ? Optional.empty()
                : market(template).map(spot -> requireNonNullElse(template.price(spot), Double.POSITIVE_INFINITY));
    }

    /** Orders a machine if the limits allow it. Nothing comes back if it is certain that none was made. */
    public Optional<Rental> rent(Renting.Template template, Outfitter outfitter) {
        Optional<Boolean> market = market(template);
        if (offer(template).isEmpty() || market.isEmpty()) {
            return Optional.empty();
        }
        boolean spot = market.get();
        String name = owner + "-" + Secret.random().reveal().substring(0, 8);
        Size size = requireNonNull(sizes.get(template));
        Outfit outfit;
        try {
            outfit = outfitter.of(name, template);
        } catch (IOException e) {
            backoff.failed(template.name(), spot, "a machine can't be prepared: " + e.getMessage(), clock.getAsLong());
            return Optional.empty();
        }
        orderedAt = clock.getAsLong();
        Rental rental = put(new Rental(
                name,
                place,
                template.name(),
                size,
                spot,
                requireNonNullElse(template.price(spot), 0.0),
                orderedAt,
                outfit.notes(),
                Rental.State.ORDERED,
                null,
                false,
                null,
                null,
                null));
        try {
            String id = requireNonNull(provisioners.get(place))
                    .create(new Provisioner.Order(owner, name, template, size, spot, outfit.userData()));
            LOG.info("Rented {} ({}) of template {}", name, id, template.name());
            return Optional.of(put(rental.created(id)));
        } catch (Provisioner.Refusal e) {
            pause(
                    rental,
                    "the provider refused " + (spot ? "a spot machine" : "a machine") + " of '" + template.name()
                            + "': " + e.getMessage());
            forget(rental, 0);
            return Optional.empty();
        } catch (IOException e) {
            remarks.put(name, "the order may or may not have arrived: " + e.getMessage());
            return Optional.of(rental);
        }
    }

    /** Records that a machine has booted, with more notes. */
    public void ready(String name, Map<String, String> notes) {
        get(name)
                .filter(it -> it.state() == Rental.State.BOOTING)
                .ifPresent(it -> put(it.noting(notes).in(Rental.State.READY, null)));
        remarks.remove(name);
    }

    /** Has a machine deleted. {@code why} starts with "it". */
    public void giveBack(String name, String why) {
        get(name).filter(it -> it.ending() == null).ifPresent(rental -> {
            if (rental.state() == Rental.State.READY) {
                backoff.succeeded(rental.template(), rental.spot());
            }
            end(rental, Rental.State.DELETING, why);
        });
    }

    /** The same for a machine that is of no use, so that its template rests. One that has not booted may be kept. */
    public void failed(String name, String why) {
        get(name).filter(it -> it.ending() == null).ifPresent(rental -> {
            pause(rental, "the last machine of '" + rental.template() + "' failed, as " + why);
            end(
                    rental,
                    config.keepFailed() && rental.state() == Rental.State.BOOTING
                            ? Rental.State.KEPT
                            : Rental.State.DELETING,
                    why);
        });
    }

    /** Forgets a machine that is gone, but for its cost. {@code endedBy} is a time by which it is known to have ended. */
    public void settle(String name, long endedBy) {
        get(name)
                .filter(it -> it.state() == Rental.State.GONE)
                .ifPresent(it -> forget(
                        it, Math.min(it.cost(endedBy), it.in(it.state(), null).cost(endedBy))));
    }

    private Stream<Rental> existing() {
        return rentals.values().stream().filter(it -> it.state() != Rental.State.GONE);
    }

    private Optional<String> whyNot(Renting.Template template) {
        long ofTemplate =
                existing().filter(it -> it.template().equals(template.name())).count();
        return overBudget()
                .or(this::trouble)
                .or(() -> Optional.ofNullable(unsized.get(template)))
                .or(() -> Optional.of("it has its 'max_nodes' of " + config.maxNodes())
                        .filter(it -> existing().count() >= config.maxNodes()))
                .or(() -> Optional.of("'" + template.name() + "' has its 'max_nodes' of " + template.maxNodes())
                        .filter(it -> ofTemplate >= template.maxNodes()))
                .or(() -> market(template).isPresent()
                        ? Optional.empty()
                        : backoff.why(template.name(), template.spot() == Renting.Spot.ONLY, clock.getAsLong()));
    }

    /** Whether the next machine would be a spot one; nothing if all its markets rest. */
    private Optional<Boolean> market(Renting.Template template) {
        return Stream.of(true, false)
                .filter(spot -> template.spot() != (spot ? Renting.Spot.NEVER : Renting.Spot.ONLY))
                .filter(spot ->
                        backoff.why(template.name(), spot, clock.getAsLong()).isEmpty())
                .findFirst();
    }

    /** A changed config may have mended what failed, so everything is tried again. */
    private void apply() {
        Renting next = config;
        if (next.equals(applied)) {
            return;
        }
        if (applied == null || !applied.provider().equals(next.provider())) {
            Provisioner provisioner = connect.apply(next.provider());
            place = provisioner.place();
            Optional.ofNullable(provisioners.put(place, provisioner)).ifPresent(Provisioner::close);
            sizes.clear();
            remarks.clear();
        }
        sizes.keySet().retainAll(next.templates());
        unsized.clear();
        backoff.clear();
        applied = next;
    }

    private boolean learnSizes() {
        for (Renting.Template template : config.templates()) {
            try {
                if (!sizes.containsKey(template)) {
                    sizes.put(
                            template,
                            requireNonNull(provisioners.get(place))
                                    .size(template)
                                    .under(template));
                    unsized.remove(template);
                }
            } catch (IOException e) {
                unsized.put(template, "'" + template.name() + "' can't be rented: " + e.getMessage());
            }
        }
        return unsized.isEmpty();
    }

    /** False if anything could not be asked. */
    private boolean reconcile(Provisioner provisioner, long now) {
        String where = provisioner.place();
        List<Rental> there = existing().filter(it -> it.place().equals(where)).toList();
        if (there.isEmpty() && !where.equals(place)) {
            return true;
        }
        List<Vm> listed;
        try {
            listed = provisioner.list(owner).stream()
                    .filter(it -> it.name().matches(Pattern.quote(owner) + "-[0-9a-f]{8}"))
                    .toList();
        } catch (IOException e) {
            String said = where + " can't be asked: " + e.getMessage();
            if (!where.equals(place)) {
                there.forEach(it -> remarks.put(it.name(), said));
            } else if (!closed) {
                if (trouble == null) {
                    LOG.warn(said);
                }
                trouble = said;
            }
            return false;
        }
        trouble = where.equals(place) ? null : trouble;
        var followed = new ArrayList<>(there);
        for (Vm vm : listed) {
            // Recording it first fails on a server that no longer leads, to which its successor's machines look the
            // same.
            if (vm.state() != Vm.State.GONE && !rentals.containsKey(vm.name())) {
                followed.add(put(new Rental(
                        vm.name(),
                        where,
                        "",
                        Size.NONE,
                        false,
                        0,
                        now,
                        Map.of(),
                        Rental.State.DELETING,
                        vm.id(),
                        true,
                        null,
                        null,
                        new Rental.Ending("it has the pool's tag, but was not on record", false, 0))));
            }
        }
        boolean smooth = true;
        for (Rental rental : followed) {
            try {
                follow(rental, provisioner, listed, now);
            } catch (IOException e) {
                remarks.put(rental.name(), String.valueOf(e.getMessage()));
                smooth = false;
            }
        }
        return smooth;
    }

    private void follow(Rental rental, Provisioner provisioner, List<Vm> listed, long now) throws IOException {
        String id = rental.id();
        Optional<Vm> found = listed.stream()
                .filter(it ->
                        id == null ? it.name().equals(rental.name()) : it.id().equals(id))
                .findFirst();
        // Pages can shift while they are read, so a listing never proves that a machine is gone.
        Vm vm = (found.isEmpty() && id != null ? provisioner.find(id) : found).orElse(null);
        if (vm == null) {
            if (now - rental.orderedAt() > DOUBT_MILLIS || (rental.listed() && !provisioner.lags())) {
                Rental.Ending ending = ending(
                        rental,
                        id == null ? "it was never made" : "it vanished at the provider",
                        id != null && rental.spot());
                put(rental.in(Rental.State.GONE, new Rental.Ending(ending.why(), ending.reclaimed(), now)));
            }
            return;
        }
        Rental next = rental.shown(vm);
        if (vm.state() != Vm.State.PENDING && vm.state() != Vm.State.RUNNING) {
            Rental.Ending ending = ending(
                    next,
                    vm.reclaimed()
                            ? "it was reclaimed by the provider"
                            : "it ended at the provider (" + vm.detail() + ")",
                    vm.reclaimed());
            next = vm.state() == Vm.State.GONE
                    ? next.in(
                            Rental.State.GONE,
                            new Rental.Ending(
                                    ending.why(),
                                    ending.reclaimed(),
                                    vm.endedAt() > 0 ? Math.min(now, vm.endedAt()) : now))
                    : next.in(next.state() == Rental.State.KEPT ? Rental.State.KEPT : Rental.State.DELETING, ending);
        }
        if (next.state() == Rental.State.KEPT && !config.keepFailed()) {
            next = next.in(Rental.State.DELETING, next.ending());
        }
        if (put(next).state() == Rental.State.DELETING && vm.state() != Vm.State.ENDING && !closed) {
            provisioner.delete(vm);
            remarks.remove(next.name());
        }
    }

    /** The first cause stands. A machine that goes unasked before it is ready, or is reclaimed, makes its template rest. */
    private Rental.Ending ending(Rental rental, String why, boolean reclaimed) {
        if (rental.ending() != null) {
            return rental.ending();
        }
        LOG.warn("Machine {} is lost, as {}", rental.name(), why);
        if (rental.coming() || reclaimed) {
            pause(rental, "the last machine of '" + rental.template() + "' failed, as " + why);
        }
        return new Rental.Ending(why, reclaimed, 0);
    }

    private void endSlowBoots() {
        for (Rental rental : all()) {
            if (rental.state() == Rental.State.BOOTING
                    && awake() - bootingSince.computeIfAbsent(rental.name(), it -> awake())
                            > config.bootTimeout().toMillis()) {
                failed(
                        rental.name(),
                        "it did not boot within "
                                + Quantities.formatSeconds(
                                        (double) config.bootTimeout().toSeconds())
                                + Optional.ofNullable(remarks.get(rental.name()))
                                        .map(it -> " (" + it + ")")
                                        .orElse(""));
            }
        }
    }

    private void end(Rental rental, Rental.State state, String why) {
        put(rental.in(state, new Rental.Ending(why, false, 0)));
        remarks.remove(rental.name());
        LOG.info("Machine {}: {}", rental.name(), status(requireNonNull(rentals.get(rental.name()))));
    }

    private void pause(Rental rental, String why) {
        LOG.warn("Renting pauses: {}", why);
        backoff.failed(rental.template(), rental.spot(), why, clock.getAsLong());
    }

    private Rental put(Rental rental) {
        if (closed) {
            throw new Outage("the pool is closed", null);
        }
        if (!rental.equals(rentals.get(rental.name()))) {
            ledger.put(rental.name(), rental);
            rentals.put(rental.name(), rental);
        }
        return rental;
    }

    private void forget(Rental rental, double cost) {
        ledger.settle(rental.name(), cost);
        double total = ledger.settled();
        rentals.remove(rental.name());
        settled = total;
        remarks.remove(rental.name());
        bootingSince.remove(rental.name());
    }

    @Override
    public void close() {
        closed = true;
        provisioners.values().forEach(Provisioner::close);
    }
}
