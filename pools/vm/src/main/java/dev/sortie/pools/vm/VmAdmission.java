package dev.sortie.pools.vm;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Provider;
import dev.sortie.model.config.Renting;
import dev.sortie.model.config.VmConfig;
import dev.sortie.model.plan.TaskSpec;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Refuses the steps that rented machines can't run, and warns of what the others may lose or cost. */
final class VmAdmission {
    private VmAdmission() {}

    static List<String> warnings(
            String pool, VmConfig config, ShutdownStorages shutdownStorages, String step, TaskSpec spec) {
        if (!spec.staged()) {
            throw SortieException.badInput("step '" + step + "' runs in place, but the machines that " + pool
                    + " rents don't see your folders; use another 'workspace' or pool");
        }
        if (spec.environment().image() == null
                && spec.environment().build() == null
                && config.setups().values().stream()
                        .anyMatch(it -> it.host().containers().required())) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    pool + " runs only containers; give step '" + step + "' an 'image'");
        }
        return Stream.concat(
                        spec.service() == null
                                ? Stream.empty()
                                : Stream.of("your folder on a machine that " + pool
                                        + " rents is deleted with the machine; copy out what you want to keep"),
                        costWarning(config, shutdownStorages, pool).stream())
                .toList();
    }

    private static Optional<String> costWarning(VmConfig config, ShutdownStorages shutdownStorages, String pool) {
        String remedy = !(config.renting().provider() instanceof Provider.Ec2)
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
                .mapToDouble(it -> requireNonNullElse(it.price(it.spot() == Renting.Spot.ONLY), 0.0))
                .max()
                .orElse(0);
        return Optional.of("while the server is stopped or asleep, the machines of " + pool
                + " keep their outputs and are paid for"
                + (dearest > 0 ? ", at up to " + Quantities.formatMoney(dearest) + " per hour each" : "") + remedy);
    }
}
