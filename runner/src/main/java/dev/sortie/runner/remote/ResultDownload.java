package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.OutputSelector;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.Tar;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/**
 * Brings a batch of attempts' logs, metrics and outputs back: one listing, then one tar stream of exactly what is
 * wanted. A name from the node is only ever looked up, never used as a path.
 */
final class ResultDownload {

    private record OutputFile(Launch launch, String path) {}

    private final Map<String, Path> logs = new LinkedHashMap<>();
    private final Map<String, OutputFile> outputs = new LinkedHashMap<>();
    private final Map<String, Tree.Entry> arrived = new HashMap<>();
    private final Map<AttemptId, List<Tree.Entry>> entries = new HashMap<>();
    private final Map<AttemptId, OutputSelector> selectors = new HashMap<>();

    private ResultDownload(List<Launch> all, Predicate<Launch> withOutputs) {
        all.stream().filter(withOutputs).forEach(it -> selectors.put(it.id(), new OutputSelector(it)));
    }

    static Map<AttemptId, Workspaces.Collected> of(
            NodeFolder site, List<Launch> all, Predicate<Launch> withOutputs, boolean writtenElsewhere)
            throws IOException {
        var download = new ResultDownload(all, withOutputs);
        for (boolean keepLinks : List.of(false, true)) {
            List<Launch> group = all.stream()
                    .filter(it -> it.spec().data().keepLinks() == keepLinks)
                    .toList();
            if (!group.isEmpty()) {
                ResultListing listing = ResultListing.of(site, group, withOutputs, writtenElsewhere);
                listing.tooMany().forEach(it -> download.selector(it).markTooMany(ResultListing.MAX_BYTES));
                download.choose(group, withOutputs, listing.names());
                download.fetch(site, keepLinks);
            }
        }
        return download.collected(all);
    }

    /** The same from an archive that {@link #packingList}s have filled. */
    static Map<AttemptId, Workspaces.Collected> of(
            SavedArchive archive, List<Launch> all, Predicate<Launch> withOutputs) throws IOException {
        var download = new ResultDownload(all, withOutputs);
        download.choose(all, withOutputs, archive.names());
        archive.read(download::read);
        download.recordArrivals();
        return download.collected(all);
    }

    /**
     * A script by which a node, with no server to ask it, writes a tar of all that an attempt may be asked for. The listing
     * goes with it, and shows what could not be read. Needs GNU tar.
     */
    static String packingList(Launch launch) {
        return ResultListing.functions(List.of(launch), it -> true, false)
                .include(ResultDownload.class, "pack.sh")
                .call("pack_with_listing", SavedArchive.LISTING)
                .text();
    }

    private OutputSelector selector(AttemptId id) {
        return requireNonNull(selectors.get(id));
    }

    private Map<AttemptId, Workspaces.Collected> collected(List<Launch> all) {
        return all.stream()
                .collect(Collectors.toMap(
                        Launch::id,
                        it -> selectors.containsKey(it.id())
                                ? selector(it.id()).result(entries.getOrDefault(it.id(), List.of()))
                                : Workspaces.Collected.NOTHING));
    }

    private void choose(List<Launch> group, Predicate<Launch> withOutputs, Collection<String> names) {
        var listed = new TreeSet<>(names);
        for (Launch launch : group) {
            logs.put(NodeFolder.log(launch), launch.log());
            logs.put(NodeFolder.metrics(launch), launch.metrics());
        }
        logs.keySet().retainAll(listed);
        group.stream()
                .filter(withOutputs)
                .forEach(launch -> choose(
                        launch, listed.subSet(NodeFolder.folder(launch) + "/", NodeFolder.folder(launch) + "0")));
    }

    private void choose(Launch launch, Set<String> listed) {
        int from = NodeFolder.folder(launch).length() + 1;
        for (String name : listed) {
            if (selector(launch.id()).select(name.substring(from))) {
                outputs.put(name, new OutputFile(launch, name.substring(from)));
            }
        }
    }

    /** One file that can't be read spoils the stream, which is then asked for again without it. It is its task's fault alone. */
    private void fetch(NodeFolder site, boolean keepLinks) throws IOException {
        var names = new ArrayList<>(logs.keySet());
        names.addAll(outputs.keySet());
        String functions = site.script(new ShellScript()
                .set("keep_links", keepLinks)
                .include(ResultDownload.class, "pack.sh")
                .text());
        try {
            receive(site, functions, names);
        } catch (Session.Failed e) {
            var readable = new ByteArrayOutputStream();
            site.shells().stream(functions + "readable", listed(names), in -> in.transferTo(readable));
            arrived.clear();
            receive(site, functions, ResultListing.split(readable.toString(UTF_8)));
        }
        recordArrivals();
    }

    private void receive(NodeFolder site, String functions, List<String> names) throws IOException {
        if (names.isEmpty()) {
            return;
        }
        // A stream may be broken because tar failed, so its exit is awaited, unless the store is to blame.
        var broken = new ArrayList<IOException>();
        site.shells().stream(functions + "pack", listed(names), in -> {
            try {
                Tar.readAll(in, this::read);
            } catch (IOException e) {
                if (e instanceof FileSystemException || Disk.isFull(e)) {
                    throw e;
                }
                broken.add(e);
            }
        });
        if (!broken.isEmpty()) {
            throw broken.get(0);
        }
    }

    private static Disk.Content listed(List<String> names) {
        return out -> {
            for (String name : names) {
                out.write((name + "\0").getBytes(UTF_8));
            }
        };
    }

    private void recordArrivals() {
        outputs.forEach((name, wanted) -> {
            Tree.Entry entry = arrived.get(name);
            if (entry == null) {
                selector(wanted.launch().id()).markUnreadable(wanted.path());
            } else {
                entries.computeIfAbsent(wanted.launch().id(), it -> new ArrayList<>())
                        .add(entry);
            }
        });
        logs.clear();
        outputs.clear();
        arrived.clear();
    }

    private void read(TarArchiveInputStream tar) throws IOException {
        for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
            String name = entry.getName().replaceAll("/$", "");
            Path log = logs.get(name);
            OutputFile wanted = outputs.get(name);
            if (log != null) {
                LiveLogs.replace(log, tar);
            } else if (wanted != null && !arrived.containsKey(name)) {
                Tree.Entry found = Tar.read(
                        entry, tar, wanted.path(), arrived, wanted.launch().blobs());
                if (found != null) {
                    arrived.put(name, found);
                    selector(wanted.launch().id())
                            .prior()
                            .compare(found, entry.getLastModifiedTime().toInstant());
                }
            }
        }
        if (!outputs.isEmpty()) {
            outputs.values().iterator().next().launch().blobs().flush();
        }
    }
}
