package dev.sortie.server.storage;

import dev.sortie.files.Blobs;
import dev.sortie.files.Disk;
import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.config.StorageConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Takes the files of {@code git+URL[#REF]} and of its submodules. Git is not left to fetch those, because each address has to be
 * checked first. Each is checked out in a folder of its own, so no link in one repository can redirect the files of another.
 */
final class GitSource {
    private static final String PREFIX = "git+";
    /** A few small repositories that list each other many times would otherwise keep the server busy without end. */
    private static final int MOST_SUBMODULES = 1000;

    record Fetched(Tree files, String commit) {}

    private final Path scratch;
    private final Storages storages;
    private final Storages.Asker asker;
    private final Blobs blobs;
    private final TransferMeter meter;
    private int submodules;

    GitSource(Path scratch, Storages storages, Storages.Asker asker, Blobs blobs, TransferMeter meter) {
        this.scratch = scratch;
        this.storages = storages;
        this.asker = asker;
        this.blobs = blobs;
        this.meter = meter;
    }

    /** The caller has checked that the asker may reach {@code source}. */
    Fetched fetch(String source) throws IOException {
        String[] parts = source.substring(PREFIX.length()).split("#|(?<=\\.git)@", 2);
        String ref = parts.length == 2 ? parts[1] : "HEAD";
        if (!ref.matches("\\w[\\w./+@-]*") || !Address.parse(parts[0]).scheme().matches("https?|ssh|file")) {
            throw SortieException.badInput(
                    "write it as git+https://HOST/REPOSITORY#REF, where REF is a branch, a tag or a commit");
        }
        Git.Checkout top = checkOut(parts[0], ref);
        return new Fetched(Archives.contained(withSubmodules(top, parts[0])), top.commit());
    }

    private Tree withSubmodules(Git.Checkout checkout, String url) throws IOException {
        var entries = new ArrayList<>(checkout.files().entries());
        for (Map.Entry<Submodule, String> pinned : checkout.submodules().entrySet()) {
            String path = pinned.getKey().path();
            List<Tree.Entry> inside = submodule(pinned.getKey(), pinned.getValue(), url)
                    .under(path)
                    .entries();
            // Git has left an empty folder in its place.
            entries.removeIf(it -> it.path().equals(path) && it.isFolder());
            entries.addAll(inside);
        }
        return new Tree(entries);
    }

    private Tree submodule(Submodule submodule, String commit, String parent) throws IOException {
        String name = "its submodule '" + submodule.path() + "': ";
        try {
            if (++submodules > MOST_SUBMODULES) {
                throw SortieException.badInput("no more than " + MOST_SUBMODULES + " submodules are fetched");
            }
            String url = submodule.address(parent, asker.remote());
            if (asker.remote()) {
                requireAllowed(url);
            }
            return withSubmodules(checkOut(url, commit), url);
        } catch (SortieException e) {
            throw new SortieException(e.code(), name + e.getMessage(), e);
        } catch (IOException e) {
            throw new IOException(name + e.getMessage(), e);
        }
    }

    /** The refusal names the address, which the user has not typed and an admin will need. */
    private void requireAllowed(String url) {
        try {
            storages.resolve(PREFIX + url, asker);
        } catch (SortieException e) {
            throw new SortieException(e.code(), PREFIX + url + ": " + e.getMessage(), e);
        }
    }

    private Git.Checkout checkOut(String url, String ref) throws IOException {
        Path folder = Files.createTempDirectory(scratch, "git");
        try {
            return new Git(
                            folder,
                            asker.environment(),
                            asker.remote() ? it -> storages.open(new StorageConfig(it, null), asker, PREFIX) : null)
                    .checkOut(url, ref, blobs, meter);
        } finally {
            Disk.delete(folder);
        }
    }
}
