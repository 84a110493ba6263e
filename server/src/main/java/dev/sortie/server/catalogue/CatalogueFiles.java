package dev.sortie.server.catalogue;

import dev.sortie.files.SecretFiles;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.RunRecord;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.principal.Principal;
import dev.sortie.server.storage.Archives;
import dev.sortie.server.storage.Storages;
import dev.sortie.store.Store;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What datasets and models share: files in the store that a team holds, and that unfinished runs may use. */
public final class CatalogueFiles {
    /** A run's input: its address, the dataset's version or model's id that this meant, and its files. */
    record Use(String source, String meant, Hash tree) {}

    private final Store store;
    private final LoadedRuns loadedRuns;

    public CatalogueFiles(Store store, LoadedRuns loadedRuns) {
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
    Hash keep(Tree files, @Nullable String team, Lease lease) throws IOException {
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

    /** Refuses if an unfinished run of one of some teams has an input that is this dataset or model. */
    void requireUnused(String what, Predicate<String> teams, Predicate<Use> isIt) {
        for (RunRecord run : store.runs().unfinished()) {
            if (teams.test(run.terms().owner().team()) && uses(run).anyMatch(isIt)) {
                throw SortieException.conflict(what + " is in use by " + run.id() + "; wait for that, or cancel it");
            }
        }
    }

    private Stream<Use> uses(RunRecord run) {
        Plan plan = loadedRuns.get(run).plan();
        return plan.trees().entrySet().stream().map(tree -> {
            String source = tree.getKey().substring(tree.getKey().indexOf(':') + 1);
            return new Use(
                    source, plan.versions().getOrDefault(source, "").replaceFirst("(?s) .*", ""), tree.getValue());
        });
    }

    /** Stores the code that made a model. It outlives its run and is passed on, so it is kept without secrets. */
    Hash keepCode(Hash code, String team, Lease lease) throws IOException {
        Tree files = read(code);
        files.hashes().forEach(lease::has);
        Set<String> secret = SecretFiles.in(files, lease::path);
        return keep(files.filter(it -> !secret.contains(it)), team, lease);
    }

    static void requireMember(Principal principal, @Nullable String team, String what) {
        if (team == null ? !principal.user().admin() : !principal.worksFor(team)) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    "only " + (team == null ? "an admin" : "a member of team " + team) + " may change " + what);
        }
    }
}
