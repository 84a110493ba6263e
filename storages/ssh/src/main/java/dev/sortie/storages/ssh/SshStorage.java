package dev.sortie.storages.ssh;

import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Item;
import dev.sortie.runner.shell.AllowedFolders;
import dev.sortie.runner.shell.Session;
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
            listing = shells.run(
                    "find / -prune -printf '' 2>/dev/null || { echo 'the host needs GNU find, from findutils'; exit 1; }\n"
                            + confine() + "confine " + Shells.path(root) + "; [[ -e " + Shells.path(root)
                            + " ]] || exit 0\n"
                            + (allowed == null
                                    ? ""
                                    : "while IFS= read -rd '' link; do [[ ! -e $link ]] || confine \"$link\"; done < <(find -L "
                                            + Shells.path(root) + " -xtype l -print0 2>/dev/null)\n")
                            + "find -L " + Shells.path(root)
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
        // Linux says which file is open, so a link that has changed since the listing is noticed.
        String script = confine() + "{ if [[ -L /dev/fd/0 ]]; then confine /dev/fd/0; else confine " + file
                + "; fi; tail -c +" + (offset + 1) + "; } <" + file;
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
        // The file is written from within its folder, so that a link that changes after the check has no effect.
        String script = confine() + "to=" + Shells.path(Tree.join(root, path))
                + "; confine \"${to%/*}\"; mkdir -p \"${to%/*}\" && cd -P \"${to%/*}\" || exit; confine \"$PWD\"; to=./${to##*/}"
                + "; trap 'rm -f \"$to.$$\"' EXIT; rm -f \"$to.$$\"; set -C; cat >\"$to.$$\" && (($(wc -c <\"$to.$$\") == "
                + Files.size(file) + "))" + " && chmod " + Integer.toOctalString(mode)
                + " \"$to.$$\" && { [[ ! -L $to ]] || rm \"$to\"; } && mv \"$to.$$\" \"$to\"";
        shells.stream(script, out -> Files.copy(file, out), in -> {});
    }

    /** Defines the function {@code confine}, which ends the script if a path leads where it may not. */
    private String confine() {
        return allowed == null
                ? "confine() { :; }; "
                : allowed.script() + "confine() { " + AllowedFolders.TEST
                        + " \"$1\" || { echo \"$1 leads out of the storage through a link\" >&2; exit 1; }; }; ";
    }

    @Override
    public void close() {
        shells.close();
    }
}
