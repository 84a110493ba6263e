package dev.sortie.runner.staging;

import dev.sortie.files.Blobs;
import dev.sortie.files.DamagedContentException;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.runner.shell.Tar;
import java.io.IOException;

/** Writes a workspace to a tar stream, under a folder. Whoever unpacks it has to check that its mounts lead somewhere. */
public class TarSink implements WorkspaceContents.Sink {
    private final Tar tar;
    private final String folder;
    private final Blobs blobs;

    public TarSink(Tar tar, String folder, Blobs blobs) {
        this.tar = tar;
        this.folder = folder;
        this.blobs = blobs;
    }

    @Override
    public void entry(Tree.Entry entry) throws IOException {
        try {
            tar.add(folder, entry, blobs);
        } catch (SortieException e) {
            throw DamagedContentException.causeOf(e)
                    .map(it -> WorkspaceContents.lacks(entry, it))
                    .orElse(e);
        }
    }

    @Override
    public void text(String path, byte[] content) throws IOException {
        tar.file(Tree.join(folder, path), 0644, content.length, out -> out.write(content));
    }

    @Override
    public void mount(String path, String target) throws IOException {
        tar.add(folder, Tree.Entry.link(path, target), blobs);
    }
}
