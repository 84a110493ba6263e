package dev.sortie.cli.pools;

import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.NodeChange;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "node",
        description =
                "Drain a node or change its capacity, in place of any earlier change. With no option, it is as the config says again.")
public final class NodeVerb extends Verb {
    @Parameters(index = "0", paramLabel = "POOL", description = "The pool.")
    String pool = "";

    @Parameters(index = "1", paramLabel = "NODE", description = "The node, as 'sortie pools' names it.")
    String node = "";

    @Option(names = "--drain", description = "Start nothing more there.")
    boolean drain;

    @Option(names = "--why", paramLabel = "TEXT", description = "With --drain: what users are told.")
    @Nullable
    String why;

    @Option(names = "--cpus", paramLabel = "N", description = "The CPUs to hand out.")
    @Nullable
    Integer cpus;

    @Option(names = "--memory", paramLabel = "SIZE", description = "The memory to hand out.")
    @Nullable
    String memory;

    @Option(names = "--without-gpus", paramLabel = "ID", split = ",", description = "GPUs to withhold.")
    List<String> withoutGpus = new ArrayList<>();

    @Override
    public int execute(Terminal terminal) {
        if (why != null && !drain) {
            throw SortieException.badInput("--why goes with --drain");
        }
        NodeChange change =
                client.admin().changeNode(pool, node, new NodeChange(drain, cpus, memory, withoutGpus, why));
        return say(
                change,
                () -> change.equals(NodeChange.NONE)
                        ? node + " is as the config says"
                        : "Changed " + node + "; tasks that run there go on",
                terminal);
    }
}
