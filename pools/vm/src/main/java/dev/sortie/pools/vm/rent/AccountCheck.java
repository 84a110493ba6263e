package dev.sortie.pools.vm.rent;

import dev.sortie.model.Quantities;
import dev.sortie.model.api.Check;
import dev.sortie.model.state.Node;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Tests a pool's account and templates afresh, and rents nothing. */
final class AccountCheck {
    private AccountCheck() {}

    static List<Check> run(String owner, RentingConfig config, Function<Provider, Provisioner> connect) {
        var checks = new ArrayList<Check>();
        try (Provisioner provisioner = connect.apply(config.provider())) {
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
            for (RentingConfig.Template template : config.templates()) {
                try {
                    checks.add(Check.of(
                            where,
                            template.name(),
                            true,
                            provisioner
                                    .size(template)
                                    .overriddenBy(template)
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
}
