package dev.sortie.backend.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.backend.Launch;
import dev.sortie.backend.runner.Workspaces;
import dev.sortie.backend.shell.Shells;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Glob;
import dev.sortie.model.Shell;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Output;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/**
 * Brings a batch of attempts' logs, metrics and outputs back: one listing, then one tar stream of exactly what is
 * wanted. A name from the node is only ever looked up, never used as a path.
 */
final class Download {
    private record Wanted(Launch launch, String path) {}

    private final Site site;
    private final Map<String, Path> logs = new LinkedHashMap<>();
    private final Map<String, Wanted> outputs = new LinkedHashMap<>();
    private final Map<AttemptId, List<Tree.Entry>> entries = new HashMap<>();
    private final Map<AttemptId, String> missing = new HashMap<>();

    private Download(Site site) {
        this.site = site;
    }

    static Map<AttemptId, Workspaces.Collected> of(Site site, List<Launch> all, Predicate<Launch> withOutputs)
            throws IOException {
        var download = new Download(site);
        for (boolean keepLinks : List.of(false, true)) {
            List<Launch> group =
                    all.stream().filter(it -> it.job().keepLinks() == keepLinks).toList();
            if (!group.isEmpty()) {
                download.list(group, withOutputs, keepLinks);
                download.fetch(keepLinks);
            }
        }
        return all.stream()
                .collect(Collectors.toMap(
                        Launch::id,
                        it -> new Workspaces.Collected(
                                new Tree(download.entries.getOrDefault(it.id(), List.of())),
                                download.missing.get(it.id()))));
    }

    private void list(List<Launch> group, Predicate<Launch> withOutputs, boolean keepLinks) throws IOException {
        var possible = new LinkedHashMap<String, Path>();
        var starts = new LinkedHashSet<String>();
        var prune = new StringBuilder();
        for (Launch launch : group) {
            possible.put(Site.log(launch), launch.log());
            possible.put(Site.metrics(launch), launch.metrics());
            if (withOutputs.test(launch)) {
                launch.task()
                        .outputGlobs()
                        .forEach(glob -> starts.add(Tree.join(Site.folder(launch), glob.fixedStart())));
                launch.task()
                        .mounts()
                        .forEach(name -> prune.append("-path ")
                                .append(Shell.quote(Glob.escape(Site.folder(launch) + "/" + name)))
                                .append(" -prune -o "));
            }
        }
        // Circles of links and unreadable folders make find complain; what matters is judged from what it lists.
        String script = "for f in " + String.join(" ", possible.keySet())
                + "; do [[ -s $f ]] && printf '%s\\0' \"$f\"; done\n"
                + (starts.isEmpty()
                        ? ""
                        : "find " + (keepLinks ? "" : "-L ") + Shells.words(starts) + " " + prune + "\\( -type f "
                                + (keepLinks ? "-o -type l " : "") + "-o -type d -empty \\) -print0 2>/dev/null\n")
                + "true";
        var listed = new TreeSet<>(List.of(site.run(script).split("\0")));
        possible.forEach((remote, local) -> {
            if (listed.contains(remote)) {
                logs.put(remote, local);
            }
        });
        group.stream()
                .filter(withOutputs)
                .forEach(launch -> choose(launch, listed.subSet(Site.folder(launch) + "/", Site.folder(launch) + "0")));
    }

    private void choose(Launch launch, Set<String> listed) {
        var chosen = new LinkedHashMap<String, Wanted>();
        int from = Site.folder(launch).length() + 1;
        for (Output output : launch.job().outputs()) {
            Glob glob = output.glob(launch.task().params());
            List<String> matches = listed.stream()
                    .filter(it -> Tree.isInside(it.substring(from)) && glob.covers(it.substring(from)))
                    .toList();
            if (matches.isEmpty() && !output.optional()) {
                missing.putIfAbsent(launch.id(), Workspaces.Collected.absent(output));
            }
            matches.forEach(it -> chosen.put(it, new Wanted(launch, it.substring(from))));
        }
        outputs.putAll(chosen);
    }

    private void fetch(boolean keepLinks) throws IOException {
        if (logs.isEmpty() && outputs.isEmpty()) {
            return;
        }
        byte[] names = Stream.concat(logs.keySet().stream(), outputs.keySet().stream())
                .map(it -> it + "\0")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
        // A file that can't be read makes tar fail after it has sent the others; that is the task's fault alone.
        String script =
                "COPYFILE_DISABLE=1 tar -c" + (keepLinks ? "" : "h") + "f - --no-recursion --null -T -; (($? <= 2))";
        site.shells().stream(site.script(script), out -> out.write(names), this::read);
        outputs.values()
                .forEach(it ->
                        missing.putIfAbsent(it.launch().id(), "left an output that can't be read (" + it.path() + ")"));
        logs.clear();
        outputs.clear();
    }

    private void read(InputStream stream) throws IOException {
        var tar = new TarArchiveInputStream(stream, "UTF-8");
        var seen = new HashMap<String, Tree.Entry>();
        for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
            String name = entry.getName().replaceAll("/$", "");
            Path log = logs.get(name);
            Wanted wanted = outputs.get(name);
            Tree.Entry first = entry.isLink() ? seen.get(entry.getLinkName()) : null;
            if (log != null) {
                LiveLogs.replace(log, tar);
            } else if (wanted != null && (first != null || !entry.isLink())) {
                int mode = entry.getMode() & 0777;
                Tree.Entry found = first != null
                        ? first.at(wanted.path())
                        : entry.isSymbolicLink()
                                ? Tree.Entry.link(wanted.path(), entry.getLinkName())
                                : entry.isDirectory()
                                        ? new Tree.Entry(wanted.path(), null, 0, mode)
                                        : new Tree.Entry(
                                                wanted.path(),
                                                wanted.launch().blobs().add(tar),
                                                entry.getSize(),
                                                mode);
                seen.put(name, found);
                entries.computeIfAbsent(wanted.launch().id(), it -> new ArrayList<>())
                        .add(found);
                outputs.remove(name);
            }
        }
    }
}
