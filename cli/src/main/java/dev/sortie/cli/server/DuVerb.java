package dev.sortie.cli.server;

import static dev.sortie.model.Quantities.formatBytes;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.api.DiskUse;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;

@Command(description = "Show the disk space that each run and each node takes.")
public final class DuVerb extends Verb {
    @Override
    public int execute(Terminal terminal) {
        DiskUse use = client.diskUse();
        if (json) {
            terminal.json(use);
            return DONE;
        }
        terminal.print("The file store holds " + formatBytes(use.store()) + ".");
        var runs = new TextTable("RUN", "STORED", "WORKSPACES");
        for (DiskUse.RunDisk run : use.runs()) {
            runs.row(
                    run.id(),
                    formatBytes(run.stored()),
                    run.workspaces().entrySet().stream()
                            .map(it -> formatBytes(it.getValue()) + " on " + it.getKey())
                            .collect(Collectors.joining(", ")));
        }
        print(runs, terminal);
        var nodes = new TextTable("NODE", "WORKSPACES", "CACHE", "DATASETS", "READ-ONLY", "PARTIAL", "FREE", "FOLDER");
        for (DiskUse.NodeDisk node : use.nodes()) {
            nodes.row(
                    node.name(),
                    formatBytes(node.workspaces()),
                    formatBytes(node.cache()),
                    formatBytes(node.datasets()),
                    formatBytes(node.readOnly()),
                    formatBytes(node.partial()),
                    node.free() == null ? null : formatBytes(node.free()),
                    node.folder());
        }
        print(nodes, terminal);
        use.unanswered().forEach(it -> terminal.note(it.name() + " was not measured: " + it.reason()));
        return DONE;
    }

    private static void print(TextTable table, Terminal terminal) {
        if (!table.isEmpty()) {
            terminal.print("");
            table.print(terminal);
        }
    }
}
