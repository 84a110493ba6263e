package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Glob;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.OutputSelector;
import dev.sortie.runner.local.SharedDisk;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The logs, metrics and possible outputs that some attempts have left on a node. They must agree on keeping links.
 *
 * @param tooMany the attempts whose outputs are not among the names, as they would take over {@link #MAX_BYTES}
 */
record ResultListing(List<String> names, Set<AttemptId> tooMany) {
    static final int MAX_BYTES = 256 << 20;

    private static final class TooLong extends IOException {
        private static final long serialVersionUID = 1;
    }

    static ResultListing of(
            NodeFolder site, List<Launch> group, Predicate<Launch> withOutputs, boolean writtenElsewhere)
            throws IOException {
        try {
            return new ResultListing(split(site.run(script(group, withOutputs, writtenElsewhere))), Set.of());
        } catch (Session.TooMuch e) {
            return oneByOne(site, group, withOutputs, writtenElsewhere);
        }
    }

    /** So that a task with a great many outputs can fail, at worst, only itself. */
    private static ResultListing oneByOne(
            NodeFolder site, List<Launch> group, Predicate<Launch> withOutputs, boolean writtenElsewhere)
            throws IOException {
        var names = new ArrayList<>(split(site.run(script(group, it -> false, writtenElsewhere))));
        var tooMany = new HashSet<AttemptId>();
        for (Launch launch : group.stream().filter(withOutputs).toList()) {
            String script = site.script(script(List.of(launch), it -> true, writtenElsewhere));
            try {
                site.shells().stream(script, out -> {}, in -> {
                    byte[] listed = in.readNBytes(MAX_BYTES + 1);
                    if (listed.length > MAX_BYTES) {
                        throw new TooLong();
                    }
                    names.addAll(split(new String(listed, UTF_8)));
                });
            } catch (TooLong e) {
                tooMany.add(launch.id());
            }
        }
        return new ResultListing(names, tooMany);
    }

    /** Prints the names, each with a zero byte after it. */
    private static String script(List<Launch> group, Predicate<Launch> withOutputs, boolean writtenElsewhere) {
        return functions(group, withOutputs, writtenElsewhere)
                .call("list_results")
                .text();
    }

    /** {@code list.sh}, with its variables set for these attempts. */
    static ShellScript functions(List<Launch> group, Predicate<Launch> withOutputs, boolean writtenElsewhere) {
        var files = new ArrayList<String>();
        var roots = new LinkedHashSet<String>();
        var skipped = new ArrayList<String>();
        var ways = new LinkedHashSet<String>();
        for (Launch launch : group) {
            String folder = NodeFolder.folder(launch);
            var selector = new OutputSelector(launch.task());
            files.addAll(List.of(NodeFolder.log(launch), NodeFolder.metrics(launch)));
            if (withOutputs.test(launch)) {
                selector.roots().forEach(it -> roots.add(Tree.join(folder, it)));
                selector.mounts().forEach(it -> skipped.add(Glob.escape(Tree.join(folder, it))));
            }
            if (writtenElsewhere) {
                ways.addAll(List.of(NodeFolder.logFolder(launch), NodeFolder.log(launch), NodeFolder.metrics(launch)));
                SharedDisk.waysTo(selector.globs()).forEach(it -> ways.add(Tree.join(folder, it)));
            }
        }
        return SharedDisk.afreshFunction()
                .include(ResultListing.class, "list.sh")
                .set("files", files)
                .set("roots", roots)
                .set("skipped", skipped)
                .set("keep_links", group.get(0).spec().data().keepLinks())
                .set("shared", writtenElsewhere)
                .set("ways", ways);
    }

    static List<String> split(String listed) {
        return listed.isEmpty() ? List.of() : List.of(listed.split("\0"));
    }
}
