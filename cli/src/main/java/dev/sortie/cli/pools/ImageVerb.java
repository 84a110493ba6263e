package dev.sortie.cli.pools;

import dev.sortie.cli.show.ShortForms;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.Quantities;
import dev.sortie.model.api.NodeImage;
import dev.sortie.model.plan.TaskSpec;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "List, pull and remove images on a pool's nodes.",
        mixinStandardHelpOptions = true,
        subcommands = {ImageVerb.Ls.class, ImageVerb.Pull.class, ImageVerb.Rm.class})
public final class ImageVerb {

    private abstract static class OnPool extends Verb {
        @Option(names = "--pool", paramLabel = "POOL", description = "Whose nodes (default: local).")
        String pool = TaskSpec.DEFAULT_POOL;

        /** Says which nodes could not be asked, and returns the exit code for that. */
        static int problems(List<NodeImage> results, Terminal terminal) {
            List<NodeImage> failed =
                    results.stream().filter(it -> it.problem() != null).toList();
            failed.forEach(it -> terminal.note("Problem: " + it.node() + ": " + it.problem()));
            return failed.isEmpty() ? DONE : TASKS_FAILED;
        }
    }

    @Command(name = "ls", description = "List the images, with the nodes that have each.")
    static final class Ls extends OnPool {
        @Override
        public int execute(Terminal terminal) {
            List<NodeImage> all = client.catalogue().images(pool);
            var table = new TextTable("ID", "SIZE", "NODES", "IMAGE");
            all.stream()
                    .filter(it -> it.name() != null)
                    .collect(Collectors.groupingBy(it -> it.name() + " " + it.id(), TreeMap::new, Collectors.toList()))
                    .values()
                    .forEach(same -> table.row(
                            same.get(0).id(),
                            Quantities.formatBytes(same.get(0).bytes()),
                            ShortForms.some(same.stream().map(NodeImage::node).toList(), same.size()),
                            same.get(0).name()));
            print(all, table, "No images here. Get one with: sortie image pull IMAGE --pool " + pool, terminal);
            return problems(all, terminal);
        }
    }

    @Command(name = "pull", description = "Pull an image to every node.")
    static final class Pull extends OnPool {
        @Parameters(paramLabel = "IMAGE", description = "[REGISTRY/]name[:tag]")
        String image = "";

        @Option(names = "--team", paramLabel = "TEAM", description = TEAM_HELP)
        @Nullable
        String team;

        @Option(
                names = {"-d", "--detach"},
                description = DETACH_HELP)
        boolean detach;

        @Override
        public int execute(Terminal terminal) {
            return follow(
                    client.catalogue().pullImage(pool, image, team),
                    detach,
                    terminal,
                    () -> "Every node of " + pool + " has " + image);
        }
    }

    @Command(name = "rm", description = "Remove an image from every node.")
    static final class Rm extends OnPool {
        @Parameters(paramLabel = "IMAGE", description = "[REGISTRY/]name[:tag]")
        String image = "";

        @Override
        public int execute(Terminal terminal) {
            List<NodeImage> results = client.catalogue().removeImage(pool, image);
            say(
                    results,
                    () -> "Removed " + image + " from "
                            + Quantities.count(
                                    results.stream()
                                            .filter(it -> it.problem() == null)
                                            .count(),
                                    "node"),
                    terminal);
            return problems(results, terminal);
        }
    }
}
