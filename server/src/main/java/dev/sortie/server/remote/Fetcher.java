package dev.sortie.server.remote;

import static java.util.Objects.requireNonNull;

import dev.sortie.backend.storage.Storage;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.api.ApiError;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.store.BlobStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** Brings a remote input into the store as a tree. A file whose version is unchanged is not fetched again. */
public final class Fetcher {
    private static final long REPORT_MILLIS = 500;
    private static final int AT_ONCE = 4;

    /** Takes each line of the reply. */
    public interface Reports {
        void send(Fetch.Progress progress) throws IOException;
    }

    private final Home home;
    private final Storages storages;
    private final BlobStore blobs;

    public Fetcher(Home home, Storages storages, BlobStore blobs) {
        this.home = home;
        this.storages = storages;
        this.blobs = blobs;
    }

    /** Reports progress until it ends. If a report can't be sent, the fetching stops. */
    public void fetch(Fetch request, Storages.Asker asker, BlobStore.Lease lease, long room, Reports reports)
            throws IOException, InterruptedException {
        var bytes = new AtomicLong();
        var total = new AtomicLong();
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE + 1, Threads.named("fetch"));
        try {
            Future<Fetch.Progress> work = threads.submit(() -> {
                StorageConfig resolved = storages.resolve(request.source(), asker);
                if (request.source().startsWith("git+")) {
                    Git.Checkout checkout =
                            Git.fetch(request.source(), home.root().resolve("tmp"), asker.environment(), lease);
                    return new Fetch.Progress(0, 0, lease.add(Json.bytes(checkout.files())), checkout.commit(), null);
                }
                Tree files = download(request, resolved, asker, lease, threads, bytes, total);
                return new Fetch.Progress(bytes.get(), total.get(), lease.add(Json.bytes(files)), null, null);
            });
            while (true) {
                try {
                    reports.send(work.get(REPORT_MILLIS, TimeUnit.MILLISECONDS));
                    return;
                } catch (TimeoutException e) {
                    if (Math.max(bytes.get(), total.get()) > room) {
                        reports.send(new Fetch.Progress(
                                bytes.get(),
                                total.get(),
                                null,
                                null,
                                new ApiError(
                                        SortieException.Code.BAD_INPUT,
                                        Storages.shown(request.source())
                                                + " is over what is left of the server's 'max_upload' for one run")));
                        return;
                    }
                    reports.send(new Fetch.Progress(bytes.get(), total.get(), null, null, null));
                }
            }
        } catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            String source = Storages.shown(request.source());
            ApiError error = cause instanceof SortieException known
                    ? new ApiError(known.code(), source + ": " + known.getMessage())
                    : new ApiError(
                            SortieException.Code.BAD_INPUT,
                            Disk.isFull(cause)
                                    ? Disk.describe(cause, blobs.root())
                                    : source + " can't be fetched: "
                                            + (cause instanceof java.net.UnknownHostException ? "unknown host " : "")
                                            + cause.getMessage());
            reports.send(new Fetch.Progress(bytes.get(), total.get(), null, null, error));
        } finally {
            threads.shutdownNow();
        }
    }

    private Tree download(
            Fetch request,
            StorageConfig resolved,
            Storages.Asker asker,
            BlobStore.Lease lease,
            ExecutorService threads,
            AtomicLong bytes,
            AtomicLong total)
            throws IOException {
        Hash stated = request.sha256();
        List<Tree.Entry> entries;
        try (Storage storage = storages.open(resolved, asker.environment())) {
            List<Storage.Item> items = Resuming.withRetries(storage::list);
            total.set(items.stream().mapToLong(it -> Math.max(0, it.size())).sum());
            if ((stated != null || request.extract()) && !items.get(0).path().isEmpty()) {
                throw SortieException.badInput("'sha256' and 'extract' need one file, and this is a folder");
            }
            entries = Threads.all(
                    threads,
                    items.stream()
                            .<Callable<Tree.Entry>>map(item -> () -> {
                                Hash hash = stated != null && !asker.remote() && lease.has(stated)
                                        ? stated
                                        : content(resolved, storage, item, lease, bytes);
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
        return request.extract() ? Archives.extract(blobs.path(first), lease) : files;
    }

    private Hash content(
            StorageConfig resolved, Storage storage, Storage.Item item, BlobStore.Lease lease, AtomicLong bytes)
            throws IOException {
        String key = Hash.ofParts(List.of(resolved.url(), item.path(), item.size() + " " + item.version()))
                .hex();
        Path memory = home.root()
                .resolve("hashes/remote")
                .resolve(key.substring(0, 2))
                .resolve(key);
        String known = item.version() != null && Files.exists(memory) ? Files.readString(memory) : "";
        if (known.matches("[0-9a-f]{64}") && lease.has(new Hash(known))) {
            bytes.addAndGet(Math.max(0, item.size()));
            return new Hash(known);
        }
        try (var in = new Resuming(storage, item, bytes)) {
            Hash hash = lease.add(in);
            if (item.version() != null) {
                Disk.folder(Disk.parent(memory));
                Files.writeString(memory, hash.hex());
            }
            return hash;
        }
    }
}
