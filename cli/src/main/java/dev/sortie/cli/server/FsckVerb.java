package dev.sortie.cli.server;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.Quantities;
import dev.sortie.model.api.StoreReport;
import picocli.CommandLine.Command;

@Command(description = "Check all stored files, and mend those that have a good copy. Exits with 1 if damage is left.")
public final class FsckVerb extends Verb {
    @Override
    public int execute(Terminal terminal) {
        StoreReport report = client.fsck();
        if (json) {
            terminal.json(report);
        } else {
            print(report, terminal);
        }
        return report.damageLeft() ? TASKS_FAILED : DONE;
    }

    private static void print(StoreReport report, Terminal terminal) {
        terminal.print("Checked " + Quantities.count(report.checked(), "stored file")
                + (report.mended() == 0 ? "" : " and mended " + report.mended()) + "; "
                + (report.damageLeft() ? report.lost().size() + " damaged or missing." : "nothing is lacking."));
        for (StoreReport.Incomplete it : report.incomplete()) {
            terminal.print("  " + it.kind().named(it.id()) + " lacks " + Quantities.count(it.files(), "file") + ": "
                    + String.join(", ", it.examples())
                    + (it.files() > it.examples().size() ? ", ..." : ""));
            terminal.print("    to give it up: " + it.removal());
        }
        report.problems().forEach(terminal::note);
        if (!report.incomplete().isEmpty()) {
            terminal.note("A file is mended when the same content is stored again: run its experiment again, or add"
                    + " its dataset or model again.");
        }
    }
}
