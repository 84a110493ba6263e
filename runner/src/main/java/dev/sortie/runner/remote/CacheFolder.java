package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Hash;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The folder of cached files on a node. Whoever relies on what is in it, or changes that, holds this object's lock. */
final class CacheFolder {
    private final NodeFolder site;
    /** Read from the node when first needed, and again after anything has gone wrong. */
    private @Nullable NodeCache known;

    CacheFolder(NodeFolder site) {
        this.site = site;
    }

    /** What the folder holds. Unless that is given back, the node is asked again next time. */
    synchronized NodeCache take() throws IOException {
        NodeCache taken = known != null ? known : new NodeCache(listing());
        known = null;
        return taken;
    }

    synchronized void giveBack(NodeCache current) {
        known = current;
    }

    void remove(List<String> paths) throws IOException {
        if (!paths.isEmpty()) {
            site.shells().stream(
                    site.script("xargs rm -f"),
                    out -> out.write(String.join("\n", paths).getBytes(UTF_8)),
                    in -> {});
        }
    }

    /** Removes the files that are not wanted. It waits for staging that is under way only if there are any. */
    void retain(Predicate<Hash> wanted) throws IOException {
        if (!unwanted(wanted).isEmpty()) {
            synchronized (this) {
                known = null;
                remove(unwanted(wanted));
            }
        }
    }

    private List<String> unwanted(Predicate<Hash> wanted) throws IOException {
        return NodeCache.files(listing())
                .filter(it -> !wanted.test(it.hash()))
                .map(NodeCache.Held::path)
                .toList();
    }

    private String listing() throws IOException {
        return site.runIfThere("[[ ! -d cache ]] || find cache -type f");
    }
}
