package dev.sortie.server.catalogue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Blobs;
import dev.sortie.model.Hash;
import dev.sortie.model.Label;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Tree;
import dev.sortie.model.Value;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.Operation;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Secret;
import dev.sortie.model.state.Owner;
import dev.sortie.runner.shell.Tar;
import dev.sortie.server.operations.Operations;
import dev.sortie.server.principal.Principal;
import dev.sortie.server.storage.Archives;
import dev.sortie.server.storage.Downloads;
import dev.sortie.server.storage.Storages;
import dev.sortie.server.storage.TransferMeter;
import dev.sortie.store.CatalogueTable;
import dev.sortie.store.Store;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The catalogue of checkpoints: those of the config's indexes, which everyone sees, and each team's own. */
public final class Models {
    /** Local before remote, a team's before everyone's, then the newest. */
    private static final Comparator<Model> PRECEDENCE = Comparator.comparing(
                    (Model it) -> it.status() != Model.Status.LOCAL)
            .thenComparing(it -> it.team() == null)
            .thenComparing(it -> it.field("created_at"), Comparator.reverseOrder())
            .thenComparing(Model::id);

    private final CatalogueTable<Model> table;
    private final CatalogueFiles catalogueFiles;
    private final Downloads downloads;
    private final Operations operations;
    private final Supplier<Config> config;

    public Models(
            Store store,
            CatalogueFiles catalogueFiles,
            Downloads downloads,
            Operations operations,
            Supplier<Config> config) {
        table = new CatalogueTable<>(store, CatalogueTable.MODEL, Model.class);
        this.catalogueFiles = catalogueFiles;
        this.downloads = downloads;
        this.operations = operations;
        this.config = config;
        operations.handle(Operation.Kind.DOWNLOAD, this::fetch);
    }

    public List<Model> list(Principal principal) {
        return table.all().stream()
                .filter(it -> it.team() == null || principal.sees(it.team()))
                .sorted(PRECEDENCE)
                .toList();
    }

    /** An id wins over an alias. The team, or {@link Model#SHARED}, is needed if several teams have the name. */
    public Model.Found find(String name, @Nullable String team, Principal principal) {
        List<Model> matches = matches(name, team, principal);
        return new Model.Found(
                matches.get(0),
                matches.size() == 1
                        ? null
                        : matches.size() + " models are named '" + name + "'; taking "
                                + matches.get(0).id() + ", not "
                                + matches.stream()
                                        .skip(1)
                                        .limit(5)
                                        .map(Model::id)
                                        .collect(Collectors.joining(" or ")));
    }

    /** At least one, the best first, and no two of different teams. */
    private List<Model> matches(String name, @Nullable String team, Principal principal) {
        List<Model> all = list(principal).stream()
                .filter(it -> team == null || team.equals(requireNonNullElse(it.team(), Model.SHARED)))
                .toList();
        List<Model> matches = Stream.concat(
                        all.stream().filter(it -> it.id().equals(name)),
                        all.stream().filter(it -> !name.isEmpty() && it.alias().equals(name)))
                .distinct()
                .toList();
        if (matches.isEmpty()) {
            throw SortieException.notFound((team == null || team.equals(Model.SHARED)
                            ? "there is"
                            : "team " + team + " has")
                    + " no model '" + name + "'"
                    + (all.isEmpty()
                            ? "; add one, or run 'sortie model refresh'"
                            : Spelling.hint(
                                    name,
                                    all.stream()
                                            .map(it -> it.alias().isEmpty() ? it.id() : it.alias())
                                            .distinct()
                                            .limit(20)
                                            .toList())));
        }
        List<String> teams = matches.stream()
                .map(Model::team)
                .filter(Objects::nonNull)
                .distinct()
                .sorted()
                .toList();
        if (teams.size() > 1) {
            throw SortieException.badInput("the teams " + String.join(" and ", teams) + " each have a model '" + name
                    + "'; choose with --team");
        }
        return matches;
    }

    /** The tree of a model that the server has. */
    public static Hash files(Model model) {
        Hash tree = model.tree();
        if (tree == null) {
            throw SortieException.conflict(
                    "the model " + model.id() + " is not downloaded; run 'sortie model download " + model.id() + "'");
        }
        return tree;
    }

    public Model.Refreshed refresh() {
        var problems = new ArrayList<String>();
        var read = new LinkedHashMap<String, Map<String, Map<String, Value>>>();
        var unread = new HashSet<String>();
        for (String index : config.get().modelIndexes()) {
            String shown = Storages.shown(index);
            try {
                read.put(
                        shown,
                        ModelEntryFormat.index(
                                downloads.read(index, ModelEntryFormat.MAX_BYTES), shown, problems::add));
            } catch (SortieException e) {
                unread.add(shown);
                problems.add(e.getMessage() + "; its models stay as they are");
            }
        }
        if (read.isEmpty() && unread.isEmpty()) {
            problems.add("the config has no 'model_indexes'; list their addresses there");
        }
        synchronized (this) {
            Map<String, Model> before =
                    table.all().stream().filter(it -> it.team() == null).collect(Collectors.toMap(Model::id, it -> it));
            Map<String, Model> after = IndexMerge.of(before, read, unread);
            List<Model> changed = after.values().stream()
                    .filter(it -> !it.equals(before.get(it.id())))
                    .toList();
            List<String> dropped = before.keySet().stream()
                    .filter(it -> !after.containsKey(it))
                    .sorted()
                    .toList();
            table.change(changed.stream().collect(Collectors.toMap(Models::key, it -> it)), dropped);
            Function<Predicate<Model>, List<String>> ids =
                    test -> changed.stream().filter(test).map(Model::id).toList();
            return new Model.Refreshed(
                    ids.apply(it -> !before.containsKey(it.id())),
                    ids.apply(it -> before.containsKey(it.id()) && it.status() != Model.Status.LOCAL),
                    dropped,
                    ids.apply(it -> it.status() == Model.Status.LOCAL),
                    problems);
        }
    }

    /** Only the indexes' models can be downloaded, so a team's own of the same name does not stand in the way. */
    public Operation download(String name, Principal principal) {
        boolean listed = list(principal).stream()
                .anyMatch(it ->
                        it.team() == null && (it.id().equals(name) || it.alias().equals(name)));
        Model model = find(name, listed ? Model.SHARED : null, principal).model();
        if (model.status() != Model.Status.NOT_DOWNLOADED) {
            throw SortieException.conflict("the model " + model.id() + " is "
                    + (model.status() == Model.Status.LOCAL ? "local" : "downloaded already") + "; use it as model://"
                    + name);
        }
        return operations.start(
                Operation.Kind.DOWNLOAD,
                model.id(),
                new Owner(Owner.NO_TEAM, principal.name()),
                Map.of("url", address(model), "sha256", model.field("sha256")),
                Long.MAX_VALUE);
    }

    public Model add(
            Tree files,
            String source,
            Map<String, String> fields,
            Model.@Nullable Provenance provenance,
            String team,
            Lease lease)
            throws IOException {
        return addLocal(
                ModelEntryFormat.edited(
                        ModelEntryFormat.blank(Secret.random().reveal().substring(0, 12)), fields),
                catalogueFiles.folder(files, source),
                provenance == null || provenance.code() == null
                        ? provenance
                        : provenance.withCode(catalogueFiles.keepCode(provenance.code(), team, lease)),
                team,
                lease);
    }

    /** Adds what an archive holds, as a local model. */
    public Model addArchive(Path archive, Principal principal, String team, Lease lease) throws IOException {
        Tree all = Archives.extractWhole(archive, lease);
        Tree.Entry metadata = all.entries().stream()
                .filter(it -> it.path().equals(ModelEntryFormat.METADATA)
                        && it.hash() != null
                        && it.size() <= ModelEntryFormat.MAX_BYTES)
                .findFirst()
                .orElseThrow(() -> SortieException.badInput("the archive has no " + ModelEntryFormat.METADATA
                        + " at its top; to add plain files, use 'sortie model add'"));
        Map<String, Value> entry =
                ModelEntryFormat.metadata(Files.readAllBytes(lease.path(requireNonNull(metadata.hash()))));
        String id = ModelEntryFormat.id(entry)
                .orElseThrow(
                        () -> SortieException.badInput(ModelEntryFormat.METADATA + " needs an 'id'; " + Label.FORM));
        synchronized (this) {
            if (list(principal.within(team)).stream().anyMatch(it -> it.id().equals(id))) {
                throw SortieException.conflict("the catalogue already has the model " + id);
            }
            return addLocal(entry, weights(all), null, team, lease);
        }
    }

    /** Writes a model's archive. */
    public void export(Model model, Blobs blobs, OutputStream out) throws IOException {
        Tree files = weights(catalogueFiles.read(files(model)));
        byte[] metadata = ModelEntryFormat.write(model);
        var tar = new Tar(out);
        tar.file(ModelEntryFormat.METADATA, 0644, metadata.length, to -> to.write(metadata));
        for (Tree.Entry entry : files.entries()) {
            tar.add("", entry, blobs);
        }
        tar.finish();
    }

    public synchronized Model edit(
            String name, @Nullable String team, Map<String, String> fields, Principal principal) {
        Model model = changeable(name, team, principal);
        return put(model.listedAs(ModelEntryFormat.edited(model.entry(), fields), model.index()));
    }

    /** A remote model stays listed, without its files. */
    public synchronized Model remove(String name, @Nullable String team, Principal principal) {
        Model model = changeable(name, team, principal);
        if (model.status() == Model.Status.NOT_DOWNLOADED) {
            throw SortieException.conflict(
                    "the model " + model.id() + " has no files here, and is listed for as long as its index has it");
        }
        catalogueFiles.requireUnused(
                "the model " + model.id(),
                // To a team with a model of its own under this id, the id means that one.
                using -> model.team() == null
                        ? table.get(using + "/" + model.id()).isEmpty()
                        : using.equals(model.team()),
                use -> use.source().startsWith("model://")
                        && use.meant().equals(model.id())
                        && use.tree().equals(model.tree()));
        if (model.status() == Model.Status.LOCAL) {
            table.remove(key(model));
            return model;
        }
        return put(model.with(Model.Status.NOT_DOWNLOADED, null, 0));
    }

    /** An index may give addresses from its own on, but can't have the server read its disk or log in anywhere. */
    private static String address(Model model) {
        String url = model.field("url");
        String index = String.valueOf(model.index());
        String full = url.isEmpty() || url.contains("://")
                ? url
                : url.startsWith("/")
                        ? index.replaceFirst("(?<=://)([^/]*)/.*", "$1") + url
                        : index.replaceFirst("[^/]*$", "") + url;
        if (!full.matches("(?s)https?://.*")
                && !(!url.isEmpty()
                        && (index.contains("://") || !url.startsWith("/"))
                        && full.startsWith(index.replaceFirst("[^/]*$", ""))
                        && !full.contains(".."))) {
            throw SortieException.badInput(
                    "the index gives the model " + model.id() + " no 'url' on the web or beside itself");
        }
        return full;
    }

    private Runnable fetch(
            Operation operation, Map<String, String> request, Path folder, Lease lease, TransferMeter meter)
            throws IOException {
        String[] url = requireNonNull(request.get("url")).split("#sha256=", 2);
        String stated = url.length == 2 ? url[1] : request.getOrDefault("sha256", "");
        Tree files = weights(downloads.archive(
                url[0], stated.isEmpty() ? null : new Hash(stated.toLowerCase(Locale.ROOT)), folder, lease, meter));
        Hash tree = catalogueFiles.keep(catalogueFiles.folder(files, url[0]), null, lease);
        return () -> downloaded(operation.subject(), tree, files.size());
    }

    private synchronized void downloaded(String id, Hash tree, long bytes) {
        Model model =
                table.get(id).orElseThrow(() -> SortieException.conflict("the model has left its index meanwhile"));
        if (model.status() == Model.Status.NOT_DOWNLOADED) {
            put(model.with(Model.Status.DOWNLOADED, tree, bytes));
        }
    }

    private Model addLocal(
            Map<String, Value> entry, Tree files, Model.@Nullable Provenance provenance, String team, Lease lease)
            throws IOException {
        if (!weights(files).equals(files)) {
            throw SortieException.badInput("a model can't have a " + ModelEntryFormat.METADATA
                    + " of its own at its top, as its archive needs that name; rename it");
        }
        return put(new Model(
                ModelEntryFormat.id(entry).orElseThrow(),
                Model.Status.LOCAL,
                team,
                entry,
                null,
                catalogueFiles.keep(files, team, lease),
                files.size(),
                provenance));
    }

    private static Tree weights(Tree archive) {
        return archive.filter(it -> !it.equals(ModelEntryFormat.METADATA));
    }

    private Model changeable(String name, @Nullable String team, Principal principal) {
        List<Model> matches = matches(name, team, principal);
        Model model = matches.get(0);
        if (matches.size() > 1 && !model.id().equals(name)) {
            throw SortieException.badInput("several models are named '" + name + "'; give the id of one: "
                    + matches.stream().limit(5).map(Model::id).collect(Collectors.joining(", ")));
        }
        CatalogueFiles.requireMember(principal, model.team(), "the model " + model.id());
        return model;
    }

    private Model put(Model model) {
        table.put(key(model), model);
        return model;
    }

    private static String key(Model model) {
        return model.team() == null ? model.id() : model.team() + "/" + model.id();
    }
}
