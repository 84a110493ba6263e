package dev.sortie.pools.vm.rent;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which machines a pool may rent, and within what limits.
 *
 * @param maxBooting how many may be on their way at once
 * @param idle how long a machine may stand unused
 * @param keepFailed whether a machine that fails to boot is left for debugging
 * @param budget for all that the pool ever rents
 */
public record RentingConfig(
        Provider provider,
        List<Template> templates,
        int maxNodes,
        int maxBooting,
        Duration bootTimeout,
        Duration idle,
        boolean keepFailed,
        @Nullable Double budget) {
    /** Which market a template's machines come from. */
    public enum Spot {
        NEVER,
        /** On demand while there is no spot capacity. */
        FIRST,
        ONLY
    }

    /**
     * One kind of machine. What is null of its size is asked of the provider.
     *
     * @param price per hour
     */
    public record Template(
            String name,
            InstanceSpec instance,
            int maxNodes,
            @Nullable Double price,
            Spot spot,
            @Nullable Double spotPrice,
            @Nullable Integer cpus,
            @Nullable Long memory,
            @Nullable Integer gpus,
            @Nullable String gpuType) {
        public @Nullable Double price(boolean onSpot) {
            return onSpot && spotPrice != null ? spotPrice : price;
        }
    }

    public Optional<Template> template(String name) {
        return templates.stream().filter(it -> it.name().equals(name)).findFirst();
    }
}
