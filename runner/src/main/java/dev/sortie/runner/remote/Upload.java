package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Blobs;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Hash;
import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.shell.Shells;
import dev.sortie.runner.shell.Tar;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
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
final class Upload {
    /** Nothing of the batch is wanted any more. */
    private static final class Unwanted extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private record Layout(Tree files, Map<String, String> texts) {}

    private static final int SMALL_TREE = 32;
    private static final int TINY_FILE = 1024;
    private static final String TOGETHER = "incoming/together";

    private final NodeFolder site;
    private final NodeCache cache;
    private final Predicate<Launch> wanted;
    private final Map<Layout, String> layouts = new LinkedHashMap<>();
    /** By workspace. */
    private final Map<String, Layout> small = new LinkedHashMap<>();

    private final Map<Hash, NodeCache.Held> missing = new LinkedHashMap<>();
    private final Map<AttemptId, String> failures = new HashMap<>();
    private final List<Launch> launches = new ArrayList<>();
    private final Set<String> folders = new LinkedHashSet<>();
    private final StringBuilder copies = new StringBuilder();

    Upload(NodeFolder site, NodeCache cache, Predicate<Launch> wanted) {
        this.site = site;
        this.cache = cache;
        this.wanted = wanted;
    }

    void add(Launch launch) {
        Launch.Contents contents;
        try {
            contents = launch.contents().get();
            plan(contents.files(), launch.blobs());
        } catch (SortieException e) {
            failures.put(launch.id(), e.getMessage());
            return;
        }
        launches.add(launch);
        String own = NodeFolder.ownFolder(launch);
        folders.addAll(List.of(NodeFolder.logFolder(launch), own));
        var script = new StringBuilder();
        if (!contents.files().isEmpty() || !contents.texts().isEmpty()) {
            var layout = new Layout(contents.files(), contents.texts());
            if (isSmall(contents.files())) {
                small.put(own, layout);
            } else {
                script.append("cp -pRP ")
                        .append(layouts.computeIfAbsent(layout, it -> "incoming/tree" + layouts.size()))
                        .append("/. ")
                        .append(own)
                        .append(" || exit\n");
            }
            otherModes(contents.files())
                    .forEach((mode, paths) -> script.append("printf '%s\\0' ")
                            .append(Shells.words(
                                    paths.stream().map(it -> own + "/" + it).toList()))
                            .append(" | xargs -0 chmod ")
                            .append(Integer.toOctalString(mode))
                            .append(" || exit\n"));
        }
        launch.mounts().forEach((name, path) -> {
            String link = own + "/" + name;
            script.append("[[ -e ")
                    .append(Shells.path(path))
                    .append(" ]] && mkdir -p ")
                    .append(Shell.quote(link.substring(0, link.lastIndexOf('/'))))
                    .append(" && ln -s ")
                    .append(Shells.path(path))
                    .append(' ')
                    .append(Shell.quote(link))
                    .append(" || printf '%s\\0' ")
                    .append(Shell.quote(launch.id() + " " + path))
                    .append('\n');
        });
        if (!NodeFolder.folder(launch).equals(own)) {
            folders.add("work/" + launch.id().run() + "/resume");
            script.insert(
                            0,
                            (launch.attempt().afresh()
                                            ? NodeFolder.REMOVE + "remove " + NodeFolder.folder(launch) + " || exit\n"
                                            : "")
                                    + "if [[ ! -d " + NodeFolder.folder(launch) + " ]]; then\n")
                    .append("mv ")
                    .append(own)
                    .append(' ')
                    .append(NodeFolder.folder(launch))
                    .append(" || exit\nfi\n");
        }
        copies.append(script);
    }

    long bytes() {
        return missing.values().stream().mapToLong(NodeCache.Held::size).sum();
    }

    /** Returns why those attempts that can never start can't. {@code sent} hears of each piece that goes out. */
    Map<AttemptId, String> send(LongConsumer sent) throws IOException {
        if (launches.isEmpty()) {
            return failures;
        }
        String make = "mkdir -p " + String.join(" ", folders) + " || exit\n"
                + (small.isEmpty()
                        ? ""
                        : "[[ ! -d " + TOGETHER + " ]] || cp -pRP " + TOGETHER + "/work/. work || exit\n")
                + copies;
        var said = new ByteArrayOutputStream();
        if (layouts.isEmpty() && small.isEmpty()) {
            said.writeBytes(site.shells().bytes(site.script(make)));
        } else {
            String script =
                    "rm -rf incoming; trap 'rm -rf incoming' EXIT; mkdir -p incoming && tar -xmpf - || exit\n" + make;
            try {
                site.shells().stream(site.script(script), out -> write(new Tar(out), sent), in -> in.transferTo(said));
            } catch (Unwanted e) {
                return failures;
            }
            missing.values().forEach(cache::add);
        }
        for (String absent : said.toString(UTF_8).split("\0")) {
            String[] parts = absent.split(" ", 2);
            launches.stream()
                    .filter(it -> it.id().toString().equals(parts[0]))
                    .forEach(it -> failures.put(
                            it.id(),
                            "could not start: the mounted input " + parts[1] + " does not exist on this node"));
        }
        return failures;
    }

    private void plan(Tree files, Blobs blobs) {
        files.checkNoFileIsAFolder();
        var more = new LinkedHashMap<Hash, NodeCache.Held>();
        for (Tree.Entry entry : files.entries()) {
            Hash hash = entry.hash();
            if (hash != null && (!isCached(entry, files) || held(hash) == null)) {
                if (!Files.exists(blobs.path(hash))) {
                    throw SortieException.notFound(
                            "could not start: '" + entry.path() + "' is missing from the file store");
                }
                if (isCached(entry, files)) {
                    more.putIfAbsent(hash, new NodeCache.Held(hash, entry.mode() | 0400, entry.size()));
                }
            }
        }
        missing.putAll(more);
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
                try (InputStream in = Files.newInputStream(blobs.path(file.hash()))) {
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

    private void write(Tar tar, Layout layout, String folder, String linkFolder, Blobs blobs) throws IOException {
        for (var text : layout.texts().entrySet()) {
            byte[] bytes = text.getValue().getBytes(UTF_8);
            tar.file(folder + "/" + text.getKey(), 0644, bytes.length, out -> out.write(bytes));
        }
        for (Tree.Entry entry : layout.files().entries()) {
            NodeCache.Held file = entry.hash() != null && isCached(entry, layout.files()) ? held(entry.hash()) : null;
            if (file == null) {
                tar.add(folder, entry, blobs);
            } else {
                tar.hardLink(linkFolder + "/" + entry.path(), file.path(), file.mode());
            }
        }
    }

    private static boolean isSmall(Tree files) {
        return files.entries().size() <= SMALL_TREE;
    }

    private static boolean isCached(Tree.Entry file, Tree among) {
        return file.size() > (isSmall(among) ? TINY_FILE : 0);
    }
}
