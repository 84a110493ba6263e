package dev.sortie.pools.vm.rent;

import dev.sortie.model.state.Usage;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The durable record of one machine, from before it is ordered until it is settled. Times are milliseconds since 1970.
 *
 * @param place its {@link Provisioner#place}
 * @param price per hour
 * @param notes whatever its pool has to remember, which may be secret
 * @param id null until the provider has named it
 * @param listed whether the provider has ever shown it
 * @param ending null until it is kept, being deleted or gone
 */
public record Rental(
        String name,
        String place,
        String template,
        MachineSize size,
        boolean spot,
        double price,
        long orderedAt,
        Map<String, String> notes,
        State state,
        @Nullable String id,
        boolean listed,
        @Nullable String publicAddress,
        @Nullable String privateAddress,
        @Nullable Ending ending) {
    /** How far it has got. It only moves forward. */
    public enum State {
        /** It may or may not exist. */
        ORDERED,
        BOOTING,
        READY,
        /** It failed to boot, and is left for debugging. */
        KEPT,
        DELETING,
        GONE
    }

    /**
     * Why a machine goes.
     *
     * @param why a phrase that starts with "it"
     * @param goneAt 0 until the provider has confirmed it
     */
    public record Ending(String why, boolean reclaimed, long goneAt) {}

    /** Whether it is on its way to being ready. */
    public boolean isStarting() {
        return state == State.ORDERED || state == State.BOOTING;
    }

    public double cost(long now) {
        long until = ending != null && ending.goneAt() > 0 ? ending.goneAt() : now;
        return id == null ? 0 : price * Math.max(0, until - orderedAt) / Usage.HOUR_MILLIS;
    }

    Rental in(State next, @Nullable Ending end) {
        return new Rental(
                name,
                place,
                template,
                size,
                spot,
                price,
                orderedAt,
                notes,
                next,
                id,
                listed,
                publicAddress,
                privateAddress,
                end);
    }

    Rental created(String givenId) {
        return new Rental(
                name,
                place,
                template,
                size,
                spot,
                price,
                orderedAt,
                notes,
                State.BOOTING,
                givenId,
                false,
                null,
                null,
                null);
    }

    Rental updatedFrom(Vm vm) {
        return new Rental(
                name,
                place,
                template,
                size,
                spot,
                price,
                orderedAt,
                notes,
                state == State.ORDERED ? State.BOOTING : state,
                vm.id(),
                true,
                vm.publicAddress() != null ? vm.publicAddress() : publicAddress,
                vm.privateAddress() != null ? vm.privateAddress() : privateAddress,
                ending);
    }

    Rental withNotes(Map<String, String> more) {
        var all = new TreeMap<>(notes);
        all.putAll(more);
        return new Rental(
                name,
                place,
                template,
                size,
                spot,
                price,
                orderedAt,
                all,
                state,
                id,
                listed,
                publicAddress,
                privateAddress,
                ending);
    }

    @Override
    public String toString() {
        return name + " " + state;
    }
}
