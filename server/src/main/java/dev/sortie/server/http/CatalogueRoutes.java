package dev.sortie.server.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Dataset;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.NodeImage;
import dev.sortie.model.api.Operation;
import dev.sortie.model.api.Uploaded;
import dev.sortie.model.state.Terms;
import dev.sortie.server.catalogue.Catalogue;
import dev.sortie.server.catalogue.Models;
import dev.sortie.server.catalogue.RunSources;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.remote.TransferMeter;
import dev.sortie.server.service.Uploads;
import dev.sortie.store.content.BlobStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes for datasets, models and images, and for the operations that fetch them. */
final class CatalogueRoutes {
    private CatalogueRoutes() {}

    static List<Route> all() {
        return Stream.of(datasets(), models(), images(), operations())
                .flatMap(List::stream)
                .toList();
    }

    private static List<Route> datasets() {
        return List.of(
                Route.of(
                        "GET /datasets",
                        Who.USER,
                        Dataset[].class,
                        "The datasets of the caller's teams",
                        it -> catalogue(it).datasets().list(it.caller)),
                Route.of(
                        "GET /datasets/{dataset}?team",
                        Who.USER,
                        Dataset.class,
                        "A dataset; with @VERSION, that version alone",
                        it -> catalogue(it)
                                .datasets()
                                .find(it.named("dataset"), it.context.queryParam("team"), it.caller)),
                Route.of(
                                "POST /datasets/{dataset}",
                                Who.MEMBER,
                                Dataset.Added.class,
                                "Adds a version from an upload, or starts to fetch one",
                                CatalogueRoutes::addDataset)
                        .taking(Dataset.Addition.class)
                        .audited("add dataset"),
                Route.of(
                                "DELETE /datasets/{dataset}?team",
                                Who.MEMBER,
                                Dataset.class,
                                "Removes a dataset, or with @VERSION one version",
                                it -> it.services()
                                        .admission()
                                        .exclusively(() -> catalogue(it)
                                                .datasets()
                                                .remove(it.named("dataset"), it.context.queryParam("team"), it.caller)))
                        .audited("remove dataset"));
    }

    private static List<Route> models() {
        return List.of(
                Route.of(
                        "GET /models",
                        Who.USER,
                        Model[].class,
                        "The indexes' models and those of the caller's teams",
                        it -> catalogue(it).models().list(it.caller)),
                Route.of(
                        "GET /models/{model}?team",
                        Who.USER,
                        Model.Found.class,
                        "A model by its id or alias. The team '-' stands for the indexes",
                        CatalogueRoutes::model),
                Route.of(
                        "GET /models/{model}/archive?team",
                        Who.USER,
                        "application/x-tar",
                        "A model in Luminoth's format",
                        CatalogueRoutes::export),
                Route.of(
                                "POST /models",
                                Who.MEMBER,
                                Model.class,
                                "Adds a task's output, or an upload, as a model",
                                CatalogueRoutes::addModel)
                        .taking(Model.Addition.class)
                        .audited("add model"),
                Route.of(
                                "POST /models/import?team",
                                Who.MEMBER,
                                Model.class,
                                "Adds an archive in Luminoth's format",
                                CatalogueRoutes::importModel)
                        .taking(Route.BYTES)
                        .audited("import model"),
                Route.of(
                                "POST /models/refresh",
                                Who.MEMBER,
                                Model.Refreshed.class,
                                "Merges the config's indexes",
                                it -> {
                                    it.services().pools().requireGoodConfig();
                                    return catalogue(it).models().refresh();
                                })
                        .audited("refresh models"),
                Route.of(
                                "POST /models/{model}/download",
                                Who.MEMBER,
                                Operation.class,
                                "Starts to download a model",
                                it -> {
                                    it.services().admission().checkRoom();
                                    return catalogue(it).models().download(it.named("model"), it.caller);
                                })
                        .audited("download model"),
                Route.of(
                                "POST /models/{model}/edit?team",
                                Who.MEMBER,
                                Model.class,
                                "Sets the fields of a model",
                                CatalogueRoutes::editModel)
                        .taking(Model.Edit.class)
                        .audited("edit model"),
                Route.of(
                                "DELETE /models/{model}?team",
                                Who.MEMBER,
                                Model.class,
                                "Removes a local model, or a remote one's files",
                                it -> catalogue(it)
                                        .models()
                                        .remove(it.named("model"), it.context.queryParam("team"), it.caller))
                        .audited("remove model"));
    }

    private static List<Route> images() {
        return List.of(
                Route.of(
                        "GET /pools/{pool}/images", Who.USER, NodeImage[].class, "The images on a pool's nodes", it -> {
                            it.services().pools().requireGoodConfig();
                            return it.services().images().list(it.named("pool"), it.caller);
                        }),
                Route.of(
                                "POST /pools/{pool}/images?image?team",
                                Who.MEMBER,
                                Operation.class,
                                "Starts to pull an image to all of them",
                                it -> it.services()
                                        .images()
                                        .pull(
                                                it.context.pathParam("pool"),
                                                image(it),
                                                it.terms(it.context.queryParam("team"))))
                        .audited("pull image"),
                Route.of(
                                "DELETE /pools/{pool}/images?image",
                                Who.ADMIN,
                                NodeImage[].class,
                                "Removes an image from all of them",
                                it -> it.services().images().remove(it.context.pathParam("pool"), image(it)))
                        .audited("remove image"));
    }

    private static List<Route> operations() {
        return List.of(
                Route.of(
                        "GET /operations",
                        Who.USER,
                        Operation[].class,
                        "Downloads and pulls, of the last day",
                        it -> catalogue(it).operations().list(it.caller)),
                Route.of(
                        "GET /operations/{operation}",
                        Who.USER,
                        Operation.class,
                        "One of them",
                        it -> catalogue(it).operations().get(it.named("operation"), it.caller)),
                Route.of(
                                "POST /operations/{operation}/cancel",
                                Who.MEMBER,
                                Operation.class,
                                "Cancels it, and removes what it has fetched",
                                it -> catalogue(it).operations().cancel(it.named("operation"), it.caller))
                        .audited("cancel"));
    }

    private static Catalogue catalogue(Call call) {
        return call.services().catalogue();
    }

    private static String image(Call call) {
        call.target = Requests.required(call.context, "image");
        return call.target;
    }

    private static Model.Found model(Call call) {
        return catalogue(call).models().find(call.named("model"), call.context.queryParam("team"), call.caller);
    }

    private static long room(Call call) {
        call.services().admission().checkRoom();
        return call.caller.remote() ? call.services().config().get().server().maxUpload() : Long.MAX_VALUE - 1;
    }

    private static Object addDataset(Call call) throws IOException {
        Dataset.Addition what = Requests.body(call.context, Dataset.Addition.class);
        Terms terms = call.terms(what.team());
        Uploaded sent = what.uploaded();
        if (sent == null) {
            return new Dataset.Added(
                    null, catalogue(call).datasets().add(call.named("dataset"), what, terms, room(call)));
        }
        Uploads uploads = call.services().uploads();
        try {
            return new Dataset.Added(
                    catalogue(call)
                            .datasets()
                            .add(
                                    call.named("dataset"),
                                    uploads.take(sent, call.caller),
                                    what.source(),
                                    terms.owner(),
                                    uploads.lease(sent.upload())),
                    null);
        } finally {
            uploads.release(sent.upload());
        }
    }

    private static Object addModel(Call call) throws IOException {
        Model.Addition what = Requests.body(call.context, Model.Addition.class);
        if ((what.output() == null) == (what.uploaded() == null)) {
            throw SortieException.badInput("give either 'output' or 'uploaded'");
        }
        String team = call.terms(what.team()).owner().team();
        try (BlobStore.Lease lease = call.services().store().blobs().lease()) {
            RunSources.Made made =
                    what.output() == null ? null : catalogue(call).runs().made(what.output(), call.caller.scope(team));
            Tree files = made != null
                    ? made.files()
                    : call.services().uploads().take(requireNonNull(what.uploaded()), call.caller);
            files.hashes().forEach(lease::has);
            Model model = catalogue(call)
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
                    .ifPresent(it -> call.services().uploads().release(it.upload()));
        }
    }

    /** A model that the caller can't see is absent, whatever the body holds. */
    private static Object editModel(Call call) throws IOException {
        model(call);
        Map<String, String> fields =
                Requests.body(call.context, Model.Edit.class).fields();
        return catalogue(call).models().edit(call.named("model"), call.context.queryParam("team"), fields, call.caller);
    }

    private static Object importModel(Call call) throws IOException {
        String team = call.terms(call.context.queryParam("team")).owner().team();
        long room = room(call);
        try (BlobStore.Lease lease = call.services().store().blobs().lease()) {
            Path archive =
                    lease.receive(call.context.bodyInputStream(), room + 1).file();
            try {
                new TransferMeter(room).add(Files.size(archive));
                Model model = catalogue(call).models().addArchive(archive, call.caller, team, lease);
                call.target = model.id();
                return model;
            } finally {
                Files.delete(archive);
            }
        }
    }

    private static @Nullable Object export(Call call) throws IOException {
        Model model = model(call).model();
        try (BlobStore.Lease lease = call.services().store().blobs().lease()) {
            lease.has(Models.files(model));
            catalogue(call).models().export(model, lease, call.attach("application/x-tar", model.id() + ".tar"));
        }
        return null;
    }
}
