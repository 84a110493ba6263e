package dev.sortie.server.catalogue;

import dev.sortie.files.Home;
import dev.sortie.model.Address;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Dataset;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.api.Model;
import dev.sortie.model.config.Config;
import dev.sortie.pool.PoolHost;
import dev.sortie.server.principal.Principal;
import dev.sortie.server.storage.Archives;
import dev.sortie.server.storage.Fetcher;
import dev.sortie.server.storage.Storages;
import dev.sortie.server.storage.TransferMeter;
import dev.sortie.store.Store;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/** Turns any address that a run may name into a tree in the store. */
public final class Sources {
    private static final long MAX_FOLDER_BYTES = 1L << 30;

    private final Home home;
    private final Store store;
    private final Supplier<Config> config;
    private final Fetcher fetcher;
    private final Datasets datasets;
    private final Models models;
    private final RunSources runs;
    private final Folders folders;

    /** Finds the host that has a user's persistent folder in a pool. */
    public interface Folders {
        PoolHost of(String pool, String user);
    }

    public Sources(
            Home home,
            Store store,
            Supplier<Config> config,
            Fetcher fetcher,
            Datasets datasets,
            Models models,
            RunSources runs,
            Folders folders) {
        this.home = home;
        this.store = store;
        this.config = config;
        this.fetcher = fetcher;
        this.datasets = datasets;
        this.models = models;
        this.runs = runs;
        this.folders = folders;
    }

    /** Returns the last line of a fetch's reply. The lease then holds the tree and its files. */
    public Fetch.Progress fetch(Fetch request, Principal principal, Lease lease, TransferMeter meter)
            throws IOException {
        String source = request.source();
        String rest = source.replaceFirst("^\\w+://", "");
        if (source.startsWith("data://")) {
            Dataset.Version version = datasets.find(rest, null, principal.within(runsTeam(request, principal)))
                    .versions()
                    .get(0);
            return stored(version.tree(), version.version(), lease);
        }
        if (source.startsWith("model://")) {
            Model.Found found = models.find(rest, null, principal.within(runsTeam(request, principal)));
            return stored(
                    Models.files(found.model()),
                    found.model().id() + (found.notice() == null ? "" : " (" + found.notice() + ")"),
                    lease);
        }
        if (source.startsWith(Fetch.CODE)) {
            return stored(runs.code(rest, principal.scope(runsTeam(request, principal))), null, lease);
        }
        if (source.startsWith("run://")) {
            return stored(
                    lease.add(Json.bytes(runs.outputs(source, principal.scope(runsTeam(request, principal))))),
                    null,
                    lease);
        }
        if (source.startsWith("persistent://")) {
            Hash tree = lease.add(Json.bytes(persistent(Address.parse(source), principal, lease, meter)));
            return new Fetch.Progress(meter.bytes(), 0, tree, null, null);
        }
        // The run's own team comes first, so that its storage is meant where two have one name.
        List<String> teams = request.team() == null
                ? principal.teams(config.get())
                : principal.terms(request.team(), config.get()).teams();
        return fetcher.fetch(
                request, new Storages.Asker(teams, !principal.isOwner(), request.environment()), lease, meter);
    }

    /** All of a run's team can read its inputs, so their names are looked up in that team alone. */
    private String runsTeam(Fetch request, Principal principal) {
        return principal.terms(request.team(), config.get()).owner().team();
    }

    private Fetch.Progress stored(Hash tree, @Nullable String version, Lease lease) throws IOException {
        if (!lease.has(tree)
                || !store.blobs().read(tree, Tree.class).hashes().stream().allMatch(lease::has)) {
            throw SortieException.conflict("some of its files are gone from the store");
        }
        return new Fetch.Progress(0, 0, tree, version, null);
    }

    private Tree persistent(Address address, Principal principal, Lease lease, TransferMeter meter) throws IOException {
        String shown = "persistent://" + Tree.join(address.host(), address.path());
        Path archive = Files.createTempFile(home.scratch(), "folder", ".tar");
        try {
            folders.of(address.host(), principal.name()).packUserFolder(principal.name(), address.path(), in -> {
                Files.copy(
                        BoundedInputStream.builder()
                                .setInputStream(in)
                                .setMaxCount(MAX_FOLDER_BYTES)
                                .get(),
                        archive,
                        StandardCopyOption.REPLACE_EXISTING);
                meter.add(Files.size(archive));
                if (Files.size(archive) == MAX_FOLDER_BYTES) {
                    throw SortieException.badInput("it holds over " + Quantities.formatBytes(MAX_FOLDER_BYTES)
                            + "; name a folder within it, and make the data a dataset");
                }
            });
            return Archives.extract(archive, lease);
        } catch (IOException | SortieException e) {
            throw SortieException.badInput(shown + " can't be read: " + e.getMessage());
        } finally {
            Files.deleteIfExists(archive);
        }
    }
}
