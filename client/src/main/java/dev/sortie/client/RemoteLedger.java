package dev.sortie.client;

import dev.sortie.client.HttpTransport.Route;
import dev.sortie.files.Walker;
import dev.sortie.files.delivery.DeliveryLedger;
import dev.sortie.files.snapshot.Parcel;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The record of a run's deliveries, for a client that writes the outputs itself. */
final class RemoteLedger implements DeliveryLedger {
    private final HttpTransport transport;
    private final RunId run;

    RemoteLedger(HttpTransport transport, RunId run) {
        this.transport = transport;
        this.run = run;
    }

    @Override
    public Map<String, DeliveredFile.Author> authors(List<DeliveredFile> files) {
        return files.isEmpty()
                ? Map.of()
                : transport
                        .json(
                                "POST",
                                new Route("runs", run, "delivered-files", "authors"),
                                files,
                                DeliveredFile.Authors.class)
                        .byPath();
    }

    /** One at a time, since the server holds all that is uploaded for a run under one lease. */
    @Override
    public synchronized boolean keep(List<ReplacedFile> files) throws IOException {
        var byHash = new LinkedHashMap<Hash, Walker.Found>();
        for (ReplacedFile file : files) {
            Hash hash = file.hash();
            if (hash != null) {
                byHash.put(
                        hash,
                        Walker.find(Path.of(file.path()), "", true)
                                .orElseThrow(() -> new NoSuchFileException(file.path())));
            }
        }
        var parcel = new Parcel(byHash, Map.of());
        Uploader.send(transport, run, parcel, parcel.hashes());
        transport.json("POST", new Route("runs", run, "replaced"), files, Map.class);
        return true;
    }

    @Override
    public void record(List<DeliveredFile> files) {
        transport.json("POST", new Route("runs", run, "delivered-files"), files, Map.class);
    }
}
