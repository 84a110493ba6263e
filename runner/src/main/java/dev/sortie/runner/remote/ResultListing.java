package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Glob;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.ChangeSelector;
import dev.sortie.runner.OutputSelector;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.local.SharedDisk;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * What some attempts have left on a node, by name.
 *
 * @param files their logs, metrics, workspaces and possible outputs
 * @param workspaces all that is in the workspaces of those whose changes were asked for
 * @param tooMany the attempts whose files are not listed, as their names would take over {@link #MAX_BYTES}
 */
record ResultListing(
        NavigableMap<String, NodeFile> files, NavigableMap<String, NodeFile> workspaces, Set<AttemptId> tooMany) {
    static final int MAX_BYTES = 256 << 20;

    /** What to list of one attempt, beside its log. */
    record Asked(Launch launch, boolean outputs, boolean changes) {}

    private static final class TooLong extends IOException {
        private static final long serialVersionUID = 1;
    }

    ResultListing() {
        this(new TreeMap<>(), new TreeMap<>(), new HashSet<>());
    }

    /** The attempts must agree on keeping links. */
    static ResultListing of(NodeFolder site, List<Asked> group, boolean writtenElsewhere) throws IOException {
        var listing = new ResultListing();
        try {
            listing.add(site.run(script(group, writtenElsewhere)));
        } catch (Session.TooMuch e) {
            listing.addOneByOne(site, group, writtenElsewhere);
        }
        return listing;
    }

    /** So that a task with a great many files can fail, at worst, only itself. */
    private void addOneByOne(NodeFolder site, List<Asked> group, boolean writtenElsewhere) throws IOException {
        add(site.run(script(
                group.stream().map(it -> new Asked(it.launch(), false, false)).toList(), writtenElsewhere)));
        for (Asked asked :
                group.stream().filter(it -> it.outputs() || it.changes()).toList()) {
            try {
                site.shells().stream(site.script(script(List.of(asked), writtenElsewhere)), out -> {}, in -> {
                    byte[] listed = in.readNBytes(MAX_BYTES + 1);
                    if (listed.length > MAX_BYTES) {
                        throw new TooLong();
                    }
                    add(new String(listed, UTF_8));
                });
            } catch (TooLong e) {
                tooMany.add(asked.launch().id());
            }
        }
    }

    /** Takes in what {@code list_results} printed. */
    void add(String printed) {
        String[] parts = (NodeFile.END + printed).split(NodeFile.END + NodeFile.END, 2);
        NodeFile.parse(parts[0]).forEach(it -> files.put(it.name(), it));
        NodeFile.parse(parts.length > 1 ? parts[1] : "").forEach(it -> workspaces.put(it.name(), it));
    }

    static Collection<NodeFile> below(NavigableMap<String, NodeFile> all, String folder) {
        return all.subMap(folder + "/", folder + "0").values();
    }

    private static String script(List<Asked> group, boolean writtenElsewhere) {
        return functions(group, writtenElsewhere).call("list_results").text();
    }

    /** {@code list.sh}, with its variables set for these attempts. */
    static ShellScript functions(List<Asked> group, boolean writtenElsewhere) {
        var files = new ArrayList<String>();
        var roots = new LinkedHashSet<String>();
        var workspaces = new ArrayList<String>();
        var skipped = new ArrayList<String>();
        var ways = new LinkedHashSet<String>();
        for (Asked asked : group) {
            Launch launch = asked.launch();
            String folder = NodeFolder.folder(launch);
            var selector = new OutputSelector(launch.task());
            files.addAll(
                    List.of(NodeFolder.log(launch), NodeFolder.metrics(launch), folder, folder + Workspaces.STARTED));
            if (asked.outputs()) {
                selector.roots().forEach(it -> roots.add(Tree.join(folder, it)));
                selector.mounts().forEach(it -> skipped.add(Glob.escape(Tree.join(folder, it))));
            }
            if (asked.changes()) {
                workspaces.add(folder);
            }
            if (writtenElsewhere) {
                ways.addAll(List.of(
                        NodeFolder.logFolder(launch),
                        NodeFolder.log(launch),
                        NodeFolder.metrics(launch),
                        "work/" + launch.id().run()));
                SharedDisk.waysTo(selector.globs()).forEach(it -> ways.add(Tree.join(folder, it)));
            }
        }
        return SharedDisk.afreshFunction()
                .include(ResultListing.class, "describe.sh")
                .include(ResultListing.class, "list.sh")
                .set("files", files)
                .set("roots", roots)
                .set("workspaces", workspaces)
                .set("skipped", skipped)
                .set("noise", ChangeSelector.NOISE)
                .set("keep_links", group.get(0).launch().spec().data().keepLinks())
                .set("shared", writtenElsewhere)
                .set("ways", ways);
    }
}
