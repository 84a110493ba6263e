package dev.sortie.backend.storage;

import dev.sortie.backend.shell.Session;
import dev.sortie.backend.shell.Shells;
import dev.sortie.backend.shell.Transport;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Item;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** A file or folder on an SSH host that has GNU find. */
public final class SshStorage implements Storage {
    private final Shells shells;
    private final String root;

    /** {@code path} may start with {@code ~/}. */
    public SshStorage(Transport transport, String path) {
        shells = new Shells(transport);
        root = path;
    }

    @Override
    public List<Item> list() throws IOException {
        String listing;
        try {
            listing = shells.run(
                    "find / -prune -printf '' 2>/dev/null || { echo 'the host needs GNU find, from findutils'; exit 1; }\n"
                            + "[[ -e " + Shells.path(root) + " ]] || exit 0; find -L " + Shells.path(root)
                            + " -type f -printf '%s %m %T@:%C@ %P\\0'");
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
        String file = Shells.path(Tree.join(root, item.path()));
        if (offset > 0 && !list().contains(item)) {
            throw SortieException.conflict("it changed while it was being fetched; run the command again");
        }
        if (item.size() < 1 << 20) {
            return new ByteArrayInputStream(shells.bytes("tail -c +" + (offset + 1) + " " + file));
        }
        Session session = shells.take();
        return new java.io.FilterInputStream(session.finish("tail -c +" + (offset + 1) + " " + file)) {
            @Override
            public void close() {
                session.close();
            }
        };
    }

    @Override
    public void put(String path, Path file, int mode) throws IOException {
        String script = "to=" + Shells.path(Tree.join(root, path))
                + "; trap 'rm -f \"$to.$$\"' EXIT; mkdir -p \"${to%/*}\" && cat >\"$to.$$\" && (($(wc -c <\"$to.$$\") == "
                + Files.size(file) + "))" + " && chmod " + Integer.toOctalString(mode)
                + " \"$to.$$\" && mv \"$to.$$\" \"$to\"";
        shells.stream(script, out -> Files.copy(file, out), in -> {});
    }

    @Override
    public void close() {
        shells.close();
    }
}
