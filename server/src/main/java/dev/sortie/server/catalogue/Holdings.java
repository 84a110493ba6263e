package dev.sortie.server.catalogue;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.RunRecord;
import dev.sortie.server.access.Caller;
import dev.sortie.server.remote.Archives;
import dev.sortie.server.remote.Storages;
import dev.sortie.server.runs.LoadedRuns;
import dev.sortie.store.BlobStore;
import dev.sortie.store.Store;
import java.io.IOException;
import java.util.Collection;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What datasets and models share: files in the store that a team holds, and that unfinished runs may use. */
public final class Holdings {
    private final Store store;
    private final LoadedRuns loadedRuns;

    public Holdings(Store store, LoadedRuns loadedRuns) {
        this.store = store;
        this.loadedRuns = loadedRuns;
    }

    Tree read(Hash tree) throws IOException {
        return store.blobs().read(tree, Tree.class);
    }

    /** The files as a folder that can be laid out anywhere. A lone file gets the given name. */
    Tree folder(Tree files, String name) {
        if (files.hashes().isEmpty()) {
            throw SortieException.badInput("'" + name + "' holds no files");
        }
        boolean lone = files.entries().get(0).path().isEmpty();
        String last = Storages.shown(name).replaceAll("/+$", "").replaceFirst("(?s).*/", "");
        return Archives.contained(lone ? files.under(Tree.isInside(last) ? last : "file") : files);
    }

    /** Stores a tree, and lets a team read it and its files. */
    Hash keep(Tree files, @Nullable String team, BlobStore.Lease lease) throws IOException {
        Hash tree = lease.add(Json.bytes(files));
        if (team != null && !team.equals(Owner.NO_TEAM)) {
            store.grants()
                    .give(
                            team,
                            Stream.concat(Stream.of(tree), files.hashes().stream())
                                    .toList());
        }
        return tree;
    }

    /** Refuses if an unfinished run has one of these trees as an input from an address of this scheme. */
    void requireUnused(Collection<Hash> trees, String scheme, String what, Caller caller) {
        for (RunRecord run : store.runs().unfinished()) {
            if (loadedRuns.get(run).plan().trees().entrySet().stream()
                    .anyMatch(it -> it.getKey().contains(":" + scheme + "://") && trees.contains(it.getValue()))) {
                throw SortieException.conflict(what + " is in use by "
                        + (caller.sees(run.terms().owner().team()) ? run.id() : "another team's run")
                        + "; wait for that, or cancel it");
            }
        }
    }

    static void requireMember(Caller caller, @Nullable String team, String what) {
        if (team == null ? !caller.user().admin() : !caller.worksFor(team)) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    "only " + (team == null ? "an admin" : "a member of team " + team) + " may change " + what);
        }
    }
}
