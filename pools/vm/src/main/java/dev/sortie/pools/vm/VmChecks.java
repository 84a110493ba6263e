package dev.sortie.pools.vm;

import dev.sortie.model.api.Check;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Tests what a VM pool needs: its account, a way to make keys, and the place that its machines save to. */
final class VmChecks {
    private VmChecks() {}

    static List<Check> run(RentedMachine.Shared around, VmConfig config) {
        var checks = new ArrayList<>(around.rentals().check());
        String where = checks.get(0).host();
        try {
            SshKeyPair.make(around.folder());
        } catch (IOException e) {
            checks.add(Check.of(
                    where,
                    "ssh-keygen",
                    false,
                    String.valueOf(e.getMessage()),
                    "install the OpenSSH client on the server's machine"));
        }
        String saveTo = config.saveTo();
        try {
            if (saveTo != null) {
                around.shutdownStorages().at(saveTo).uploadAddress("check");
                around.shutdownStorages()
                        .at(saveTo)
                        .deleteAll("sortie-" + around.context().server().homeId() + "-check/");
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
}
