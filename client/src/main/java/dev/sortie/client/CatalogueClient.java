package dev.sortie.client;

import dev.sortie.client.HttpTransport.Route;
import dev.sortie.files.Home;
import dev.sortie.files.snapshot.Parcel;
import dev.sortie.files.snapshot.Snapshots;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Dataset;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.NodeImage;
import dev.sortie.model.api.Operation;
import dev.sortie.model.api.Uploaded;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Datasets, models and images, and the operations that fetch them. A team has to be named only by a member of several. */
public final class CatalogueClient {
    private final HttpTransport transport;

    CatalogueClient(HttpTransport transport) {
        this.transport = transport;
    }

    /** Sends a folder's files, to be added as a dataset or a model. */
    public Uploaded upload(Parcel folder) {
        return upload(RunId.generate("upload", ThreadLocalRandom.current()), folder);
    }

    /** The same for a file or folder that has not been hashed yet. Hashes are remembered under {@code home}. */
    public Uploaded upload(Path source, Home home) {
        RunId id = RunId.generate("upload", ThreadLocalRandom.current());
        return upload(id, Snapshots.of(source, home, new UploadingHasher(transport, id)));
    }

    /** The same for a run that is about to be submitted. */
    public Uploaded upload(RunId id, Parcel folder) {
        Uploader.send(transport, id, folder, folder.hashes());
        return new Uploaded(id, folder.lists().keySet().iterator().next());
    }

    public List<Dataset> datasets() {
        return List.of(transport.json("GET", new Route("datasets"), null, Dataset[].class));
    }

    /** {@code NAME}, or {@code NAME@VERSION} for that version alone. */
    public Dataset dataset(String reference, @Nullable String team) {
        return transport.json("GET", new Route("datasets", reference).with("team", team), null, Dataset.class);
    }

    public Dataset.Added addDataset(String name, Dataset.Addition what) {
        return transport.json("POST", new Route("datasets", name), what, Dataset.Added.class);
    }

    public Dataset removeDataset(String reference, @Nullable String team) {
        return transport.json("DELETE", new Route("datasets", reference).with("team", team), null, Dataset.class);
    }

    /** The list of files that a dataset or a model's code has. */
    public Tree tree(Hash hash) {
        return transport.json("GET", new Route("files", hash), null, Tree.class);
    }

    public List<Model> models() {
        return List.of(transport.json("GET", new Route("models"), null, Model[].class));
    }

    /** By its id or alias. */
    public Model.Found model(String name) {
        return model(name, null);
    }

    /** The same within a team, or with {@link Model#SHARED} among the indexes' models. */
    public Model.Found model(String name, @Nullable String team) {
        return transport.json("GET", new Route("models", name).with("team", team), null, Model.Found.class);
    }

    public Model.Refreshed refreshModels() {
        return transport.json("POST", new Route("models", "refresh"), null, Model.Refreshed.class);
    }

    public Operation downloadModel(String name) {
        return transport.json("POST", new Route("models", name, "download"), null, Operation.class);
    }

    public Model addModel(Model.Addition what) {
        return transport.json("POST", new Route("models"), what, Model.class);
    }

    public Model editModel(String name, Map<String, String> fields) {
        return editModel(name, null, fields);
    }

    public Model editModel(String name, @Nullable String team, Map<String, String> fields) {
        return transport.json(
                "POST", new Route("models", name, "edit").with("team", team), new Model.Edit(fields), Model.class);
    }

    /** Its archive. The caller closes the stream. */
    public InputStream exportModel(String name) {
        return exportModel(name, null);
    }

    public InputStream exportModel(String name, @Nullable String team) {
        return transport.stream(new Route("models", name, "archive").with("team", team));
    }

    public Model importModel(Path archive, @Nullable String team) {
        return transport.send(
                "POST",
                new Route("models", "import").with("team", team),
                out -> Files.copy(archive, out),
                reply -> Json.MAPPER.readValue(reply.getInputStream(), Model.class));
    }

    public Model removeModel(String name) {
        return removeModel(name, null);
    }

    public Model removeModel(String name, @Nullable String team) {
        return transport.json("DELETE", new Route("models", name).with("team", team), null, Model.class);
    }

    public List<NodeImage> images(String pool) {
        return List.of(transport.json("GET", new Route("pools", pool, "images"), null, NodeImage[].class));
    }

    public Operation pullImage(String pool, String image, @Nullable String team) {
        return transport.json(
                "POST",
                new Route("pools", pool, "images").with("image", image).with("team", team),
                null,
                Operation.class);
    }

    /** Where it was removed, and where it could not be. */
    public List<NodeImage> removeImage(String pool, String image) {
        return List.of(transport.json(
                "DELETE", new Route("pools", pool, "images").with("image", image), null, NodeImage[].class));
    }

    /** Those under way and those of the last day, newest first. */
    public List<Operation> operations() {
        return List.of(transport.json("GET", new Route("operations"), null, Operation[].class));
    }

    public Operation operation(RunId id) {
        return transport.json("GET", new Route("operations", id).polled(), null, Operation.class);
    }

    public Operation cancel(RunId operation) {
        return transport.json("POST", new Route("operations", operation, "cancel"), null, Operation.class);
    }
}
