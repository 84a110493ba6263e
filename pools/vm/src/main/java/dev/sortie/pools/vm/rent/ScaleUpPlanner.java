package dev.sortie.pools.vm.rent;

import dev.sortie.model.Resources;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.PoolLoad;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Rents what waiting tasks need beyond the machines that are on their way: the cheapest that fits, or else the smallest. */
public final class ScaleUpPlanner {
    private static final class SpareCapacity {
        final Rental rental;
        Amount promised = Amount.NONE;

        SpareCapacity(Rental rental) {
            this.rental = rental;
        }
    }

    private record Offer(RentingConfig.Template template, double price, MachineSize size) {}

    private static final Comparator<Offer> BEST_FIRST = Comparator.comparingDouble(Offer::price)
            .thenComparingInt(it -> it.size().gpus())
            .thenComparingInt(it -> it.size().cpus())
            .thenComparingLong(it -> it.size().memory());

    private final Rentals rentals;
    private final Predicate<String> holdsOne;
    private final Rentals.BootDataSource outfitter;

    /** {@code holdsOne} tells the templates whose machines take one task, whatever their size. */
    public ScaleUpPlanner(Rentals rentals, Predicate<String> holdsOne, Rentals.BootDataSource outfitter) {
        this.rentals = rentals;
        this.holdsOne = holdsOne;
        this.outfitter = outfitter;
    }

    /**
     * For the thread that rents.
     *
     * @param wants their sizes are names of templates
     * @param empty the machines that have not been given work yet, those on their way included
     */
    public void rentFor(List<PoolLoad.Want> wants, List<Rental> empty) {
        var rooms = new ArrayList<>(empty.stream().map(SpareCapacity::new).toList());
        for (PoolLoad.Want want : wants) {
            long left = want.resources().nodes() > 1 ? 0 : want.tasks();
            for (SpareCapacity room : rooms) {
                left -= reserve(room, want, left);
            }
            // A refusal makes its template rest, so that the next round takes another.
            for (Optional<Offer> best = best(want); left > 0 && best.isPresent(); best = best(want)) {
                Optional<SpareCapacity> room =
                        rentals.rent(best.get().template(), outfitter).map(SpareCapacity::new);
                if (room.isPresent()) {
                    rooms.add(room.get());
                    left -= reserve(room.get(), want, left);
                }
            }
        }
    }

    private Optional<Offer> best(PoolLoad.Want want) {
        return rentals.config().templates().stream()
                .filter(it -> want.sizes().contains(it.name()))
                .flatMap(it ->
                        rentals
                                .availablePrice(it)
                                .flatMap(price -> rentals.size(it).map(size -> new Offer(it, price, size)))
                                .stream())
                // A want may date from when the size was unknown, and anything might have fitted.
                .filter(it -> capacity(it.size()).countThatFits(Amount.NONE, Amount.of(want.resources())) > 0)
                .min(BEST_FIRST);
    }

    private long reserve(SpareCapacity room, PoolLoad.Want want, long left) {
        if (!want.sizes().contains(room.rental.template())) {
            return 0;
        }
        Amount each = Amount.of(want.resources());
        long tasks = Math.min(left, capacity(room.rental.size()).countThatFits(room.promised, each));
        if (holdsOne.test(room.rental.template())) {
            tasks = Math.min(tasks, room.promised.equals(Amount.NONE) ? 1 : 0);
        }
        room.promised = room.promised.plus(each.times((int) tasks));
        return tasks;
    }

    private static Amount capacity(MachineSize size) {
        return new Amount(size.cpus(), (long) size.gpus() * Resources.WHOLE_GPU, size.memory());
    }
}
