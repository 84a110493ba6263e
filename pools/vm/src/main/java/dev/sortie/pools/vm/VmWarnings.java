package dev.sortie.pools.vm;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Quantities;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.pools.vm.rent.RentingConfig;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Warns of what a step on rented machines may lose or cost. */
final class VmWarnings {
    private VmWarnings() {}

    static List<String> of(String pool, VmConfig config, ShutdownStorages shutdownStorages, TaskSpec spec) {

        return Stream.concat(
                        spec.service() == null
                                ? Stream.empty()
                                : Stream.of("your folder on a machine that " + pool
                                        + " rents is deleted with the machine; copy out what you want to keep"),
                        costWarning(config, shutdownStorages, pool).stream())
                .toList();
    }

    private static Optional<String> costWarning(VmConfig config, ShutdownStorages shutdownStorages, String pool) {
        String remedy = !config.endsItself()
                ? ""
                : config.orphanAfter().isZero()
                        ? "; 'orphan_after' and 'save_to' let them end themselves"
                        : "; with 'save_to' they save them and end themselves";
        try {
            if (config.saveTo() != null) {
                shutdownStorages.resolve(config.saveTo());
                return Optional.empty();
            }
        } catch (IOException e) {
            remedy = "; its 'save_to' is of no use, as " + e.getMessage();
        }
        double dearest = config.renting().templates().stream()
                .mapToDouble(it -> requireNonNullElse(it.price(it.spot() == RentingConfig.Spot.ONLY), 0.0))
                .max()
                .orElse(0);
        return Optional.of("while the server is stopped or asleep, the machines of " + pool
                + " keep their outputs and are paid for"
                + (dearest > 0 ? ", at up to " + Quantities.formatMoney(dearest) + " per hour each" : "") + remedy);
    }
}
