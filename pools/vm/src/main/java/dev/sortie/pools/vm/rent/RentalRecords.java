package dev.sortie.pools.vm.rent;

import dev.sortie.model.Outage;
import dev.sortie.model.state.MachineLedger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/** A pool's machines as they are on record, and what each last waited for. A change is in the ledger before it is here. */
final class RentalRecords {
    final Map<String, String> remarks = new ConcurrentHashMap<>();
    private final MachineLedger ledger;
    private final Map<String, Rental> rentals = new ConcurrentSkipListMap<>();
    private volatile double settled;
    private volatile boolean loaded;
    private volatile boolean closed;

    RentalRecords(MachineLedger ledger) {
        this.ledger = ledger;
    }

    void load() {
        if (!loaded) {
            rentals.putAll(ledger.machines(Rental.class));
            settled = ledger.settled();
            loaded = true;
        }
    }

    List<Rental> all() {
        return List.copyOf(rentals.values());
    }

    Stream<Rental> existing() {
        return rentals.values().stream().filter(it -> it.state() != Rental.State.GONE);
    }

    Optional<Rental> get(String name) {
        return Optional.ofNullable(rentals.get(name));
    }

    boolean busy() {
        return !loaded || rentals.values().stream().anyMatch(it -> it.state() != Rental.State.KEPT);
    }

    /** What all its machines have cost, those that are forgotten too. */
    double spent(long now) {
        return settled
                + rentals.values().stream().mapToDouble(it -> it.cost(now)).sum();
    }

    Rental put(Rental rental) {
        if (closed) {
            throw new Outage("the pool is closed", null);
        }
        if (!rental.equals(rentals.get(rental.name()))) {
            ledger.put(rental.name(), rental);
            rentals.put(rental.name(), rental);
        }
        return rental;
    }

    void forget(Rental rental, double cost) {
        ledger.settle(rental.name(), cost);
        double total = ledger.settled();
        rentals.remove(rental.name());
        settled = total;
        remarks.remove(rental.name());
    }

    boolean closed() {
        return closed;
    }

    /** Nothing more is recorded, and so nothing more is ordered or deleted. */
    void close() {
        closed = true;
    }
}
