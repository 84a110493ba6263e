package dev.sortie.server.catalogue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Dataset;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.Operation;
import dev.sortie.model.api.Uploaded;
import dev.sortie.model.state.RunTerms;
import dev.sortie.server.config.LiveConfig;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.storage.TransferMeter;
import dev.sortie.server.uploads.RoomCheck;
import dev.sortie.server.uploads.SubmissionLock;
import dev.sortie.server.uploads.Uploads;
import dev.sortie.store.Store;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes for datasets and models. */
public final class CatalogueRoutes {
    /** What they need of the server. */
    public interface Parts {
        Catalogue catalogue();

        SubmissionLock submissionLock();

        LiveConfig config();

        RoomCheck room();

        Uploads uploads();

        Store store();
    }

    private final Supplier<? extends Parts> parts;

    public CatalogueRoutes(Supplier<? extends Parts> parts) {
        this.parts = parts;
    }

    public List<Route> all() {
        return Stream.of(datasets(), models()).flatMap(List::stream).toList();
    }

    private List<Route> datasets() {
        return List.of(
                Route.of(
                        "GET /datasets",
                        Who.USER,
                        Dataset[].class,
                        "The datasets of the caller's teams",
                        it -> parts.get().catalogue().datasets().list(it.principal())),
                Route.of(
                        "GET /datasets/{dataset}?team",
                        Who.USER,
                        Dataset.class,
                        "A dataset; with @VERSION, that version alone",
                        it -> parts.get()
                                .catalogue()
                                .datasets()
                                .find(it.named("dataset"), it.context.queryParam("team"), it.principal())),
                Route.of(
                                "POST /datasets/{dataset}",
                                Who.MEMBER,
                                Dataset.Added.class,
                                "Adds a version from an upload, or starts to fetch one",
                                this::addDataset)
                        .taking(Dataset.Addition.class)
                        .audited("add dataset"),
                Route.of(
                                "DELETE /datasets/{dataset}?team",
                                Who.MEMBER,
                                Dataset.class,
                                "Removes a dataset, or with @VERSION one version",
                                it -> parts.get()
                                        .submissionLock()
                                        .exclusively(() -> parts.get()
                                                .catalogue()
                                                .datasets()
                                                .remove(
                                                        it.named("dataset"),
                                                        it.context.queryParam("team"),
                                                        it.principal())))
                        .audited("remove dataset"));
    }

    private List<Route> models() {
        return List.of(
                Route.of(
                        "GET /models",
                        Who.USER,
                        Model[].class,
                        "The indexes' models and those of the caller's teams",
                        it -> parts.get().catalogue().models().list(it.principal())),
                Route.of(
                        "GET /models/{model}?team",
                        Who.USER,
                        Model.Found.class,
                        "A model by its id or alias. The team '-' stands for the indexes",
                        this::model),
                Route.of(
                        "GET /models/{model}/archive?team",
                        Who.USER,
                        "application/x-tar",
                        "A model in Luminoth's format",
                        this::export),
                Route.of(
                                "POST /models",
                                Who.MEMBER,
                                Model.class,
                                "Adds a task's output, or an upload, as a model",
                                this::addModel)
                        .taking(Model.Addition.class)
                        .audited("add model"),
                Route.of(
                                "POST /models/import?team",
                                Who.MEMBER,
                                Model.class,
                                "Adds an archive in Luminoth's format",
                                this::importModel)
                        .taking(Route.BYTES)
                        .audited("import model"),
                Route.of(
                                "POST /models/refresh",
                                Who.MEMBER,
                                Model.Refreshed.class,
                                "Merges the config's indexes",
                                it -> {
                                    parts.get().config().requireGood();
                                    return parts.get().catalogue().models().refresh();
                                })
                        .audited("refresh models"),
                Route.of(
                                "POST /models/{model}/download",
                                Who.MEMBER,
                                Operation.class,
                                "Starts to download a model",
                                it -> {
                                    parts.get().room().require();
                                    return parts.get().catalogue().models().download(it.named("model"), it.principal());
                                })
                        .audited("download model"),
                Route.of(
                                "POST /models/{model}/edit?team",
                                Who.MEMBER,
                                Model.class,
                                "Sets the fields of a model",
                                this::editModel)
                        .taking(Model.Edit.class)
                        .audited("edit model"),
                Route.of(
                                "DELETE /models/{model}?team",
                                Who.MEMBER,
                                Model.class,
                                "Removes a local model, or a remote one's files",
                                it -> parts.get()
                                        .catalogue()
                                        .models()
                                        .remove(it.named("model"), it.context.queryParam("team"), it.principal()))
                        .audited("remove model"));
    }

    private Model.Found model(Call call) {
        return parts.get()
                .catalogue()
                .models()
                .find(call.named("model"), call.context.queryParam("team"), call.principal());
    }

    private long room(Call call) {
        parts.get().room().require();
        return !call.principal().isOwner() ? parts.get().config().get().server().maxUpload() : Long.MAX_VALUE - 1;
    }

    private Object addDataset(Call call) throws IOException {
        Dataset.Addition what = Requests.body(call.context, Dataset.Addition.class);
        RunTerms terms = call.terms(what.team());
        Uploaded sent = what.uploaded();
        if (sent == null) {
            return new Dataset.Added(
                    null, parts.get().catalogue().datasets().add(call.named("dataset"), what, terms, room(call)));
        }
        Uploads uploads = parts.get().uploads();
        try {
            return new Dataset.Added(
                    parts.get()
                            .catalogue()
                            .datasets()
                            .add(
                                    call.named("dataset"),
                                    uploads.take(sent, call.principal()),
                                    what.source(),
                                    terms.owner(),
                                    uploads.lease(sent.upload())),
                    null);
        } finally {
            uploads.release(sent.upload());
        }
    }

    private Object addModel(Call call) throws IOException {
        Model.Addition what = Requests.body(call.context, Model.Addition.class);
        if ((what.output() == null) == (what.uploaded() == null)) {
            throw SortieException.badInput("give either 'output' or 'uploaded'");
        }
        String team = call.terms(what.team()).owner().team();
        try (Lease lease = parts.get().store().blobs().lease()) {
            RunSources.Made made = what.output() == null
                    ? null
                    : parts.get()
                            .catalogue()
                            .runs()
                            .made(what.output(), call.principal().scope(team));
            Tree files = made != null
                    ? made.files()
                    : parts.get().uploads().take(requireNonNull(what.uploaded()), call.principal());
            files.hashes().forEach(lease::has);
            Model model = parts.get()
                    .catalogue()
                    .models()
                    .add(
                            files,
                            requireNonNullElse(what.output(), "the upload"),
                            what.fields(),
                            made == null ? null : made.provenance(),
                            team,
                            lease);
            call.target = model.id();
            return model;
        } finally {
            Optional.ofNullable(what.uploaded())
                    .ifPresent(it -> parts.get().uploads().release(it.upload()));
        }
    }

    /** A model that the caller can't see is absent, whatever the body holds. */
    private Object editModel(Call call) throws IOException {
        model(call);
        Map<String, String> fields =
                Requests.body(call.context, Model.Edit.class).fields();
        return parts.get()
                .catalogue()
                .models()
                .edit(call.named("model"), call.context.queryParam("team"), fields, call.principal());
    }

    private Object importModel(Call call) throws IOException {
        String team = call.terms(call.context.queryParam("team")).owner().team();
        long room = room(call);
        try (Lease lease = parts.get().store().blobs().lease()) {
            Path archive =
                    lease.receive(call.context.bodyInputStream(), room + 1).file();
            try {
                new TransferMeter(room).add(Files.size(archive));
                Model model = parts.get().catalogue().models().addArchive(archive, call.principal(), team, lease);
                call.target = model.id();
                return model;
            } finally {
                Files.delete(archive);
            }
        }
    }

    private @Nullable Object export(Call call) throws IOException {
        Model model = model(call).model();
        try (Lease lease = parts.get().store().blobs().lease()) {
            lease.has(Models.files(model));
            parts.get()
                    .catalogue()
                    .models()
                    .export(model, lease, call.attach("application/x-tar", model.id() + ".tar"));
        }
        return null;
    }
}
