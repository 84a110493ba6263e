package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Blobs;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.PriorOutputs;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.Tar;
import dev.sortie.runner.staging.TarSink;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stages a batch of workspaces on a node with one tar stream. Content that the node lacks arrives under
 * {@code incoming} and is linked into the cache only once it is whole, so a cut stream leaves nothing half-made there.
 * Each distinct tree is laid out as hard links to the cache, and copied from there to the workspaces. Small trees share one copy command, and their tiny files, which cost no more to send than a link, go straight to the workspace.
 */
final class WorkspaceUpload {
    /** Nothing of the batch is wanted any more. */
    private static final class Unwanted extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private static final int SMALL_TREE = 32;
    private static final int TINY_FILE = 1024;
    private static final DateTimeFormatter TOUCH_TIME =
            DateTimeFormatter.ofPattern("uuuuMMddHHmm").withZone(ZoneOffset.UTC);
    private static final String TOGETHER = "incoming/together";

    private final NodeFolder site;
    private final NodeCache cache;
    private final Predicate<Launch> wanted;
    private final Map<WorkspaceContents, String> layouts = new LinkedHashMap<>();
    /** By workspace. */
    private final Map<String, WorkspaceContents> small = new LinkedHashMap<>();

    private final Map<Hash, NodeCache.Held> missing = new LinkedHashMap<>();
    private final Map<AttemptId, String> failures = new HashMap<>();
    private final List<Launch> launches = new ArrayList<>();
    private final Set<String> folders = new LinkedHashSet<>();
    private final ShellScript copies = new ShellScript();

    WorkspaceUpload(NodeFolder site, NodeCache cache, Predicate<Launch> wanted) {
        this.site = site;
        this.cache = cache;
        this.wanted = wanted;
    }

    void add(Launch launch) {
        WorkspaceContents contents;
        try {
            contents = WorkspaceContents.of(launch);
            findMissing(contents, launch.blobs());
        } catch (SortieException e) {
            failures.put(launch.id(), e.getMessage());
            return;
        }
        launches.add(launch);
        String own = NodeFolder.ownFolder(launch);
        boolean resumable = !NodeFolder.folder(launch).equals(own);
        folders.addAll(List.of(NodeFolder.logFolder(launch), own));
        if (resumable) {
            folders.add("work/" + launch.id().run() + "/resume");
            copies.call(
                    "begin_resumable",
                    NodeFolder.folder(launch),
                    launch.attempt().afresh());
        }
        // Only the node can complete a mount's path, so its link is made there, and the rest may be shared with others.
        addCopy(contents.withoutMounts(), own);
        List<String> prior = WorkspaceContents.priorFiles(launch);
        if (!prior.isEmpty()) {
            copies.call(
                    "set_time",
                    TOUCH_TIME.format(PriorOutputs.STAGED_AT),
                    prior.stream().map(it -> own + "/" + it).toList());
        }
        contents.mounts()
                .forEach((path, target) -> copies.call(
                        "link_mount", new ShellScript.NodePath(target), own + "/" + path, launch.id() + " " + target));
        if (resumable) {
            copies.call("end_resumable", own, NodeFolder.folder(launch));
        }
    }

    long bytes() {
        return missing.values().stream().mapToLong(NodeCache.Held::size).sum();
    }

    /** Returns why those attempts that can never start can't. {@code sent} hears of each piece that goes out. */
    Map<AttemptId, String> send(LongConsumer sent) throws IOException {
        if (launches.isEmpty()) {
            return failures;
        }
        boolean hasFiles = !layouts.isEmpty() || !small.isEmpty();
        ShellScript stage = NodeFolder.removeFunction().include(WorkspaceUpload.class, "stage.sh");
        if (hasFiles) {
            stage.call("receive");
        }
        stage.call("make_folders", folders);
        if (!small.isEmpty()) {
            stage.call("copy_if_there", TOGETHER + "/work", "work");
        }
        String script = site.script(stage.include(copies).text());
        var said = new ByteArrayOutputStream();
        if (!hasFiles) {
            said.writeBytes(site.shells().bytes(script));
        } else {

            try {
                site.shells().stream(script, out -> write(new Tar(out), sent), in -> in.transferTo(said));
            } catch (Unwanted e) {
                return failures;
            }
            missing.values().forEach(cache::add);
        }
        for (String absent : said.toString(UTF_8).split("\0")) {
            String[] parts = absent.split(" ", 2);
            launches.stream()
                    .filter(it -> it.id().toString().equals(parts[0]))
                    .forEach(it -> failures.put(it.id(), WorkspaceContents.absentMount(parts[1])));
        }
        return failures;
    }

    private void addCopy(WorkspaceContents layout, String workspace) {
        if (layout.isEmpty()) {
            return;
        }
        if (isSmall(layout.files())) {
            small.put(workspace, layout);
        } else {
            copies.call(
                    "copy_tree", layouts.computeIfAbsent(layout, it -> "incoming/tree" + layouts.size()), workspace);
        }
        otherModes(layout.files())
                .forEach((mode, paths) -> copies.call(
                        "set_mode",
                        Integer.toOctalString(mode),
                        paths.stream().map(it -> workspace + "/" + it).toList()));
    }

    /** Notes the content that has to be sent to the node's cache. */
    private void findMissing(WorkspaceContents contents, Blobs blobs) {
        Tree files = contents.files();
        contents.requireStored(blobs, it -> inCache(it, files) == null);
        for (Tree.Entry entry : files.entries()) {
            if (entry.hash() != null && isCached(entry, files) && held(entry.hash()) == null) {
                missing.put(entry.hash(), new NodeCache.Held(entry.hash(), entry.mode() | 0400, entry.size()));
            }
        }
    }

    /** The cached file that an entry is copied from, if the node has one or is about to. */
    private NodeCache.@Nullable Held inCache(Tree.Entry entry, Tree among) {
        return entry.hash() != null && isCached(entry, among) ? held(entry.hash()) : null;
    }

    private NodeCache.@Nullable Held held(Hash hash) {
        NodeCache.Held cached = cache.get(hash);
        return cached != null ? cached : missing.get(hash);
    }

    /** Links share a mode, so the files whose content is cached with another are put right after the copy. */
    private Map<Integer, List<String>> otherModes(Tree files) {
        return files.entries().stream()
                .filter(it -> it.hash() != null
                        && isCached(it, files)
                        && requireNonNull(held(it.hash())).mode() != it.mode())
                .collect(Collectors.groupingBy(
                        Tree.Entry::mode, Collectors.mapping(Tree.Entry::path, Collectors.toList())));
    }

    private void write(Tar tar, LongConsumer sent) throws IOException {
        Blobs blobs = launches.get(0).blobs();
        byte[] buffer = new byte[1 << 16];
        for (NodeCache.Held file : missing.values()) {
            tar.file("incoming/" + file.hash(), file.mode(), file.size(), out -> {
                try (InputStream in = blobs.open(file.hash(), file.size())) {
                    for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
                        if (launches.stream().noneMatch(wanted)) {
                            throw new Unwanted();
                        }
                        out.write(buffer, 0, read);
                        sent.accept(read);
                    }
                }
            });
            tar.hardLink(file.path(), "incoming/" + file.hash(), file.mode());
        }
        for (var layout : layouts.entrySet()) {
            write(tar, layout.getKey(), layout.getValue(), layout.getValue(), blobs);
        }
        for (var own : small.entrySet()) {
            write(tar, own.getValue(), own.getKey(), TOGETHER + "/" + own.getKey(), blobs);
        }
        tar.finish();
    }

    private void write(Tar tar, WorkspaceContents layout, String folder, String linkFolder, Blobs blobs)
            throws IOException {
        layout.writeTo(new TarSink(tar, folder, blobs) {
            @Override
            public void entry(Tree.Entry entry) throws IOException {
                NodeCache.Held file = inCache(entry, layout.files());
                if (file == null) {
                    super.entry(entry);
                } else {
                    tar.hardLink(linkFolder + "/" + entry.path(), file.path(), file.mode());
                }
            }
        });
    }

    private static boolean isSmall(Tree files) {
        return files.entries().size() <= SMALL_TREE;
    }

    private static boolean isCached(Tree.Entry file, Tree among) {
        return file.size() > (isSmall(among) ? TINY_FILE : 0);
    }
}
