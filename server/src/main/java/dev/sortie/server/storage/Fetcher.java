package dev.sortie.server.storage;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.spec.storage.Storage;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Brings a remote input into the store as a tree. A file whose version is unchanged is not fetched again. */
public final class Fetcher {

    private static final int AT_ONCE = 4;

    private final Home home;
    private final Storages storages;
    private final BlobStore blobs;

    public Fetcher(Home home, Storages storages, BlobStore blobs) {
        this.home = home;
        this.storages = storages;
        this.blobs = blobs;
    }

    /** Returns the last line of a fetch's reply. Interrupting the thread ends it. */
    public Fetch.Progress fetch(Fetch request, Storages.Asker asker, Lease lease, TransferMeter meter) {
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE, Threads.named("fetch"));
        try {
            StorageConfig resolved = storages.resolve(request.source(), asker);
            if (request.source().startsWith("git+")) {
                GitSource.Fetched checkout =
                        new GitSource(home.scratch(), storages, asker, lease, meter).fetch(request.source());
                return new Fetch.Progress(
                        meter.bytes(), 0, lease.add(Json.bytes(checkout.files())), checkout.commit(), null);
            }
            Tree files = download(request, resolved, asker, lease, threads, meter);
            return new Fetch.Progress(meter.bytes(), meter.total(), lease.add(Json.bytes(files)), null, null);
        } catch (IOException | RuntimeException e) {
            throw explained(request.source(), e, blobs);
        } finally {
            threads.shutdownNow();
        }
    }

    static RuntimeException explained(String address, Exception cause, BlobStore blobs) {
        String source = Storages.shown(address);
        return cause instanceof Outage outage
                ? outage
                : cause instanceof SortieException known
                        ? new SortieException(known.code(), source + ": " + known.getMessage())
                        : SortieException.badInput(
                                Disk.isFull(cause)
                                        ? Disk.describe(cause, blobs.root())
                                        : source + " can't be fetched: " + cause.getMessage());
    }

    private Tree download(
            Fetch request,
            StorageConfig resolved,
            Storages.Asker asker,
            Lease lease,
            ExecutorService threads,
            TransferMeter meter)
            throws IOException {
        Hash stated = request.sha256();
        List<Tree.Entry> entries;
        try (Storage storage = storages.open(resolved, asker)) {
            List<Storage.Item> items = ResumingInputStream.withRetries(storage::list);
            meter.set(0, items.stream().mapToLong(it -> Math.max(0, it.size())).sum());
            if ((stated != null || request.extract()) && !items.get(0).path().isEmpty()) {
                throw SortieException.badInput("'sha256' and 'extract' need one file, and this is a folder");
            }
            entries = Threads.all(
                    threads,
                    items.stream()
                            .<Callable<Tree.Entry>>map(item -> () -> {
                                Hash hash = stated != null && !asker.remote() && lease.has(stated)
                                        ? stated
                                        : content(resolved, storage, item, lease, meter);
                                return new Tree.Entry(item.path(), hash, Files.size(blobs.path(hash)), item.mode());
                            })
                            .toList());
        }
        Hash first = requireNonNull(entries.get(0).hash());
        if (stated != null && !stated.equals(first)) {
            throw SortieException.badInput(
                    "its SHA-256 is " + first + ", not the stated " + stated + "; the file has changed or is damaged");
        }
        var files = new Tree(entries);
        files.checkNoFileIsAFolder();
        if (!request.extract()) {
            return files;
        }
        blobs.requireSound(first);
        return Archives.extract(blobs.path(first), lease);
    }

    private Hash content(StorageConfig resolved, Storage storage, Storage.Item item, Lease lease, TransferMeter meter)
            throws IOException {
        String key = Hash.ofParts(List.of(resolved.url(), item.path(), item.size() + " " + item.version()))
                .hex();
        Path memory = home.root()
                .resolve("hashes/remote")
                .resolve(key.substring(0, 2))
                .resolve(key);
        String known = item.version() != null && Files.exists(memory) ? Files.readString(memory) : "";
        if (known.matches("[0-9a-f]{64}") && lease.has(new Hash(known))) {
            meter.add(Math.max(0, item.size()));
            return new Hash(known);
        }
        try (var in = new ResumingInputStream(storage, item, meter)) {
            Hash hash = lease.add(in);
            if (item.version() != null) {
                Disk.folder(Disk.parent(memory));
                Files.writeString(memory, hash.hex());
            }
            return hash;
        }
    }
}
