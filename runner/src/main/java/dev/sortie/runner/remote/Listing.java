package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Glob;
import dev.sortie.model.Shell;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.local.SharedDisk;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.Shells;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The logs, metrics and possible outputs that some attempts have left on a node. They must agree on keeping links.
 *
 * @param refusals why an attempt's outputs are not among the names
 */
record Listing(List<String> names, Map<AttemptId, String> refusals) {
    static final int MAX_BYTES = 256 << 20;

    private static final class TooLong extends IOException {
        private static final long serialVersionUID = 1;
    }

    static Listing of(NodeFolder site, List<Launch> group, Predicate<Launch> withOutputs, boolean writtenElsewhere)
            throws IOException {
        try {
            return new Listing(split(site.run(script(group, withOutputs, writtenElsewhere))), Map.of());
        } catch (Session.TooMuch e) {
            return oneByOne(site, group, withOutputs, writtenElsewhere);
        }
    }

    /** So that a task with a great many outputs can fail, at worst, only itself. */
    private static Listing oneByOne(
            NodeFolder site, List<Launch> group, Predicate<Launch> withOutputs, boolean writtenElsewhere)
            throws IOException {
        var names = new ArrayList<>(split(site.run(script(group, it -> false, writtenElsewhere))));
        var refusals = new HashMap<AttemptId, String>();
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
                refusals.put(
                        launch.id(),
                        "left so many outputs that their names take over " + (MAX_BYTES >> 20)
                                + " MB; have it pack them into an archive");
            }
        }
        return new Listing(names, refusals);
    }

    /** Prints the names, each with a zero byte after it. */
    static String script(List<Launch> group, Predicate<Launch> withOutputs, boolean writtenElsewhere) {
        var possible = new ArrayList<String>();
        var starts = new LinkedHashSet<String>();
        var prune = new StringBuilder();
        for (Launch launch : group) {
            possible.addAll(List.of(NodeFolder.log(launch), NodeFolder.metrics(launch)));
            if (withOutputs.test(launch)) {
                launch.task()
                        .outputGlobs()
                        .forEach(glob -> starts.add(Tree.join(NodeFolder.folder(launch), glob.fixedStart())));
                launch.task()
                        .mounts()
                        .forEach(name -> prune.append("-path ")
                                .append(Shell.quote(Glob.escape(NodeFolder.folder(launch) + "/" + name)))
                                .append(" -prune -o "));
            }
        }
        String where = Shells.words(starts) + " " + prune;
        return (writtenElsewhere ? afresh(group) : "") + "for f in " + String.join(" ", possible)
                + "; do [[ -s $f ]] && printf '%s\\0' \"$f\"; done\n"
                + (starts.isEmpty()
                        ? ""
                        : find(where, group.get(0).spec().data().keepLinks(), writtenElsewhere))
                + "true";
    }

    /**
     * Find also fails at an absent output or a circle of links, so a second pass looks for folders that are unreadable,
     * or too deep for a name within them to fit a path. What such a folder hides is listed as "*", which can't be fetched.
     */
    private static String find(String where, boolean keepLinks, boolean writtenElsewhere) {
        // Tar opens, and so sees afresh, every file but one that seems empty.
        String openEmpty =
                writtenElsewhere ? " -type f -size 0 -exec sh -c 'for f; do true <\"$f\"; done' sh {} +" : "";
        return """
                look() { find %s %s "$@" 2>/dev/null; }
                look \\( -type f %s -o -type d -empty \\) -print0%s || (($? != 1)) ||
                  look -type d -exec sh -c 'for d; do [ -r "$d" ] && [ -x "$d" ] && [ ${#d} -lt 3840 ] || printf "%%s/*\\000" "$d"; done' sh {} +
                """.formatted(keepLinks ? "" : "-L", where, keepLinks ? "-o -type l" : "", openEmpty);
    }

    private static String afresh(List<Launch> group) {
        var paths = new LinkedHashSet<String>();
        for (Launch launch : group) {
            paths.addAll(List.of(NodeFolder.logFolder(launch), NodeFolder.log(launch), NodeFolder.metrics(launch)));
            SharedDisk.waysTo(launch.task().outputGlobs())
                    .forEach(way -> paths.add(Tree.join(NodeFolder.folder(launch), way)));
        }
        return SharedDisk.AFRESH + "afresh " + Shells.words(paths) + "\n";
    }

    static List<String> split(String listed) {
        return listed.isEmpty() ? List.of() : List.of(listed.split("\0"));
    }
}
