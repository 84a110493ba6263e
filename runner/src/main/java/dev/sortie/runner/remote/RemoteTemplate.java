package dev.sortie.runner.remote;

import dev.sortie.files.Blobs;
import dev.sortie.model.Tree;
import dev.sortie.pool.Launch;
import dev.sortie.runner.shell.Tar;
import dev.sortie.runner.staging.SharedFiles;
import dev.sortie.runner.staging.TarSink;
import dev.sortie.runner.staging.Template;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.IOException;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/** Writes a {@link Template} on a node, as hard links to its cache. */
record RemoteTemplate(NodeFolder site) implements SharedFiles.Preparation {
    @Override
    public void run(Launch first, SharedFiles.Prepared template) throws IOException {
        site.cache().ensureLarge(template.files(), first, template::requireWanted);
        site.cache().using(() -> layOut(first, template));
    }

    private String layOut(Launch first, SharedFiles.Prepared template) throws IOException {
        WorkspaceContents contents = WorkspaceContents.of(template.files());
        List<Tree.Entry> files =
                contents.files().entries().stream().filter(it -> it.size() > 0).toList();
        var cached = new CachedFiles(site.cache(), new Tree(files).hashes());
        contents.requireStored(first.blobs(), it -> !cached.has(it));
        files.forEach(cached::add);
        String folder = template.folder();
        String script = site.script(NodeFolder.removeFunction()
                .include(RemoteTemplate.class, "stage.sh")
                .call("remove", folder)
                .call("receive", "")
                .call("require", folder + "/" + Template.COUNT)
                .text());
        try (var progress = site.progress(first, "sending files", cached.missingBytes(), template::requireWanted)) {
            String said = site.streams()
                    .send(
                            script,
                            cached.missingBytes(),
                            out -> write(new Tar(progress.counting(out)), cached, contents, folder, first.blobs()));
            site.cache().add(cached.missing());
            return said;
        }
    }

    private static void write(Tar tar, CachedFiles cached, WorkspaceContents contents, String folder, Blobs blobs)
            throws IOException {
        String files = folder + "/" + Template.FILES;
        cached.writeMissing(tar, blobs);
        contents.writeTo(cached.sink(tar, files, files, blobs));
        var notes = new TarSink(tar, folder, blobs);
        byte[] count = Template.writeModes(contents.files(), cached::hasOtherMode, notes);
        // An output that the node has kept has a fraction of a second too.
        tar.setTime(
                folder + "/" + Template.COUNT,
                Collections.max(List.of(cached.newest().orElse(Instant.EPOCH), tar.usualTime()))
                        .plusSeconds(1));
        notes.text(Template.COUNT, count);
        tar.finish();
    }
}
