package dev.sortie.server.delivery;

import dev.sortie.files.Blobs;
import dev.sortie.files.delivery.DeliveryLedger;
import dev.sortie.model.Hash;
import dev.sortie.model.Threads;
import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import dev.sortie.model.state.RunRecord;
import dev.sortie.server.launch.BoundedBlobs;
import dev.sortie.store.Store;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The record of a run's deliveries, for folders that the server itself writes to. */
record StoreLedger(Store store, RunRecord run) implements DeliveryLedger {
    @Override
    public Map<String, DeliveredFile.Author> authors(List<DeliveredFile> files) {
        return store.deliveries().authors(run, files);
    }

    @Override
    public boolean keep(List<ReplacedFile> files) throws IOException {
        try (Lease lease = store.blobs().lease()) {
            Blobs blobs = new BoundedBlobs(store, lease);
            Threads.map(files, file -> store(file, lease, blobs));
            lease.flush();
            store.deliveries().keepReplaced(run.id(), files);
        }
        return true;
    }

    @Override
    public void record(List<DeliveredFile> files) {
        store.deliveries().recordFiles(run.id(), files);
    }

    /** Most are outputs of earlier runs, which the store has already. */
    private static ReplacedFile store(ReplacedFile file, Lease lease, Blobs blobs) throws IOException {
        Hash hash = file.hash();
        if (hash != null && !lease.has(hash)) {
            try (InputStream in = Files.newInputStream(Path.of(file.path()))) {
                if (!blobs.addSoon(in, file.size()).equals(hash)) {
                    throw new FileSystemException(file.path(), null, "it is being written to");
                }
            }
        }
        return file;
    }
}
