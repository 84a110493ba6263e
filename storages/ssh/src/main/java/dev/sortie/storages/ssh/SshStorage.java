package dev.sortie.storages.ssh;

import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.runner.shell.AllowedFolders;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.shell.ShellTransport;
import dev.sortie.runner.shell.Shells;
import dev.sortie.spec.storage.Storage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file or folder on an SSH host that has GNU find. */
final class SshStorage implements Storage {
    private final Shells shells;
    private final String root;
    private final @Nullable AllowedFolders allowed;

    /** {@code path} may start with {@code ~/}. Links are followed, but if {@code allowed} is given, only within that. */
    public SshStorage(ShellTransport transport, String path, @Nullable AllowedFolders allowed) {
        this.allowed = allowed;
        shells = new Shells(transport);
        root = path;
    }

    @Override
    public List<Item> list() throws IOException {
        String listing;
        try {
            listing = shells.run(script("list_files", root));
        } catch (Session.Failed e) {
            throw SortieException.badInput(String.valueOf(e.getMessage()));
        }
        if (listing.isEmpty()) {
            throw SortieException.notFound("there is no such file on the host");
        }
        return Arrays.stream(listing.split("\0"))
                .map(it -> it.split(" ", 4))
                .map(it -> new Item(it[3], Long.parseLong(it[0]), Integer.parseInt(it[1], 8) & 0777, it[2]))
                .toList();
    }

    @Override
    public InputStream open(Item item, long offset) throws IOException {

        if (offset > 0 && !list().contains(item)) {
            throw SortieException.conflict("it changed while it was being fetched; run the command again");
        }
        String script = script("read_file", Tree.join(root, item.path()), offset + 1);
        if (item.size() < 1 << 20) {
            return new ByteArrayInputStream(shells.bytes(script));
        }
        Session session = shells.borrow();
        return new java.io.FilterInputStream(session.finish(script)) {
            @Override
            public void close() {
                session.close();
            }
        };
    }

    @Override
    public void put(String path, Path file, int mode) throws IOException {
        shells.stream(
                script("write_file", Tree.join(root, path), Files.size(file), Integer.toOctalString(mode)),
                out -> Files.copy(file, out),
                in -> {});
    }

    @Override
    public void close() {
        shells.close();
    }

    private String script(String function, String path, Object... more) {
        return (allowed == null ? "" : allowed.script())
                + ShellScript.of(SshStorage.class, "storage.sh")
                        .set("may_reach", allowed == null ? "" : AllowedFolders.TEST)
                        .call(function, new ShellScript.NodePath(path), List.of(more))
                        .text();
    }
}
