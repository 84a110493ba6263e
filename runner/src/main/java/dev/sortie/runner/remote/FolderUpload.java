package dev.sortie.runner.remote;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.Tar;
import dev.sortie.runner.staging.TarSink;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes a tree into a folder of a node as files of its own. What the node's cache has is copied from there, and not sent. */
public record FolderUpload(NodeFolder site, Launch launch, NodeTransfer progress) {
    /** The folder's path is from the site on. If this fails, it may hold some of the files. */
    public void write(Tree files, String folder) throws IOException {
        Tree lacking = site.cache().using(() -> copyCached(files, folder));
        WorkspaceContents.of(lacking).requireStored(launch.blobs(), it -> true);
        var rest = new ArrayList<Tree.Entry>();
        for (Tree.Entry file : lacking.entries()) {
            if (LargeFiles.isLarge(file)) {
                new LargeFiles(site, progress)
                        .send(
                                file,
                                launch.blobs(),
                                Tree.join(folder, file.path()),
                                file.mode(),
                                Instant.now().minus(Tar.BACKDATED));
            } else {
                rest.add(file);
            }
        }
        var others = new Tree(rest);
        send(
                folder,
                "",
                others.size(),
                tar -> WorkspaceContents.of(others).writeTo(new TarSink(tar, folder, launch.blobs())));
    }

    /** Returns what is still to be sent. */
    private Tree copyCached(Tree files, String folder) throws IOException {
        var cached = new CachedFiles(site.cache(), files.hashes());
        Map<Boolean, List<Tree.Entry>> byCached = files.entries().stream()
                .collect(Collectors.partitioningBy(it -> cached.has(it) && !cached.hasOtherMode(it)));
        var there = new Tree(requireNonNull(byCached.get(true)));
        if (!there.isEmpty()) {
            send(
                    folder,
                    "links",
                    0,
                    tar -> WorkspaceContents.of(there)
                            .writeTo(cached.sink(tar, folder, folder + ".scratch/links", launch.blobs())));
            progress.skip(there.size());
        }
        return new Tree(requireNonNull(byCached.get(false)));
    }

    private interface Entries {
        void writeTo(Tar tar) throws IOException;
    }

    /** {@code copied} names the part of the scratch folder that is then copied into the folder, if any is. */
    private void send(String folder, String copied, long bytes, Entries entries) throws IOException {
        String scratch = folder + ".scratch";
        ShellScript script = ShellScript.of(FolderUpload.class, "stage.sh")
                .call("make_folders", folder)
                .call("receive", scratch)
                .call("require", scratch + "/whole");
        if (!copied.isEmpty()) {
            script.call("copy_tree", scratch + "/" + copied, folder);
        }
        site.streams().send(site.script(script.text()), bytes, out -> {
            var tar = new Tar(progress.counting(out));
            entries.writeTo(tar);
            tar.file(scratch + "/whole", 0600, 0, nothing -> {});
            tar.finish();
        });
    }
}
