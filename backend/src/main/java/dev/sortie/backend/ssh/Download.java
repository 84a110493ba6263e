package dev.sortie.backend.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.backend.Launch;
import dev.sortie.backend.runner.Workspaces;
import dev.sortie.backend.shell.Tar;
import dev.sortie.files.Blobs;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Glob;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Output;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    private final Map<String, Path> logs = new LinkedHashMap<>();
    private final Map<String, Wanted> outputs = new LinkedHashMap<>();
    private final Map<AttemptId, List<Tree.Entry>> entries = new HashMap<>();
    private final Map<AttemptId, String> missing = new HashMap<>();

    private Download() {}

    static Map<AttemptId, Workspaces.Collected> of(
            Site site, List<Launch> all, Predicate<Launch> withOutputs, boolean writtenElsewhere) throws IOException {
        var download = new Download();
        for (boolean keepLinks : List.of(false, true)) {
            List<Launch> group =
                    all.stream().filter(it -> it.job().keepLinks() == keepLinks).toList();
            if (!group.isEmpty()) {
                Listing listing = Listing.of(site, group, withOutputs, writtenElsewhere);
                download.missing.putAll(listing.refusals());
                download.choose(group, withOutputs, listing.names());
                download.fetch(site, keepLinks);
            }
        }
        return download.collected(all);
    }

    /** The same from an archive that {@link #packingList}s have filled. */
    static Map<AttemptId, Workspaces.Collected> of(
            SavedArchive archive, List<Launch> all, Predicate<Launch> withOutputs) throws IOException {
        var download = new Download();
        download.choose(all, withOutputs, archive.names());
        archive.read(download::read);
        download.giveUpOnTheRest();
        return download.collected(all);
    }

    /**
     * A script by which a node, with no server to ask it, writes a tar of all that an attempt may be asked for. The listing
     * goes with it, and shows what could not be read. Needs GNU tar.
     */
    static String packingList(Launch launch) {
        return """
                { %s
                } | cat >%s && tar -b1 -c%sf - --ignore-failed-read --hard-dereference --no-recursion --null %2$s -T %2$s
                """.formatted(
                        Listing.script(List.of(launch), it -> true, false),
                        SavedArchive.LISTING,
                        launch.job().keepLinks() ? "" : "h");
    }

    private Map<AttemptId, Workspaces.Collected> collected(List<Launch> all) {
        return all.stream()
                .collect(Collectors.toMap(
                        Launch::id,
                        it -> new Workspaces.Collected(
                                new Tree(entries.getOrDefault(it.id(), List.of())), missing.get(it.id()))));
    }

    private void choose(List<Launch> group, Predicate<Launch> withOutputs, Collection<String> names) {
        var listed = new TreeSet<>(names);
        for (Launch launch : group) {
            logs.put(Site.log(launch), launch.log());
            logs.put(Site.metrics(launch), launch.metrics());
        }
        logs.keySet().retainAll(listed);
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

    private void fetch(Site site, boolean keepLinks) throws IOException {
        if (logs.isEmpty() && outputs.isEmpty()) {
            return;
        }
        byte[] names = Stream.concat(logs.keySet().stream(), outputs.keySet().stream())
                .map(it -> it + "\0")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
        // A file that can't be read makes tar fail after it has sent the others; that is the task's fault alone.
        // BusyBox's tar refuses --null with code 1, which leaves the names for xargs.
        String script = """
                export COPYFILE_DISABLE=1
                %1$s --null -T -
                case $? in 0 | 2) ;; 1) xargs -0 %1$s || (($? == 123)) ;; *) false ;; esac""".formatted("tar -c" + (keepLinks ? "" : "h") + "f - --no-recursion");
        site.shells().stream(site.script(script), out -> out.write(names), in -> Tar.readAll(in, this::read));
        giveUpOnTheRest();
    }

    private void giveUpOnTheRest() {
        outputs.values()
                .forEach(it ->
                        missing.putIfAbsent(it.launch().id(), "left an output that can't be read (" + it.path() + ")"));
        logs.clear();
        outputs.clear();
    }

    private void read(TarArchiveInputStream tar) throws IOException {
        var seen = new HashMap<String, Tree.Entry>();
        Optional<Blobs> blobs =
                outputs.values().stream().findAny().map(it -> it.launch().blobs());
        for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
            String name = entry.getName().replaceAll("/$", "");
            Path log = logs.get(name);
            Wanted wanted = outputs.get(name);
            Tree.Entry found = wanted == null || log != null
                    ? null
                    : Tar.read(entry, tar, wanted.path(), seen, wanted.launch().blobs());
            if (log != null) {
                LiveLogs.replace(log, tar);
            } else if (wanted != null && found != null) {
                seen.put(name, found);
                entries.computeIfAbsent(wanted.launch().id(), it -> new ArrayList<>())
                        .add(found);
                outputs.remove(name);
            }
        }
        if (blobs.isPresent()) {
            blobs.get().flush();
        }
    }
}
