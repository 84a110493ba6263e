package dev.sortie.server.storage;

import dev.sortie.files.Blobs;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.spec.storage.Storage;
import dev.sortie.store.content.BlobStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Fetches what the config names, with the server's own rights: indexes of models, and the archives that they list. */
public final class Downloads {
    /** About ten minutes of pauses. */
    private static final int TRIES = 45;

    private static final Storages.Asker SERVER = new Storages.Asker(List.of(), false, Map.of());

    private final Storages storages;
    private final BlobStore blobs;

    public Downloads(Storages storages, BlobStore blobs) {
        this.storages = storages;
        this.blobs = blobs;
    }

    /** A small file, by its address or its path. */
    public byte[] read(String address, int most) {
        try (Storage storage = address.contains("://") ? open(address) : null;
                InputStream in = storage == null
                        ? Files.newInputStream(Path.of(address))
                        : new ResumingInputStream(storage, file(storage), new TransferMeter(Long.MAX_VALUE))) {
            byte[] bytes = in.readNBytes(most + 1);
            if (bytes.length > most) {
                throw SortieException.badInput("it is over the limit of " + Quantities.formatBytes(most));
            }
            return bytes;
        } catch (FileSystemException e) {
            throw SortieException.badInput(Disk.describe(e, address));
        } catch (IOException | RuntimeException e) {
            throw Fetcher.explained(address, e, blobs);
        }
    }

    /** Unpacks an archive into the store. What an earlier call left in the folder is not fetched again. */
    public Tree archive(String address, @Nullable Hash sha256, Path folder, Blobs into, TransferMeter meter) {
        Path part = folder.resolve("archive");
        try (Storage storage = address.contains("://") ? open(address) : null) {
            if (storage == null) {
                return unpack(Path.of(address), sha256, into);
            }
            Storage.Item item = file(storage);
            Path stamp = folder.resolve("version");
            String version = address + " " + item.size() + " " + item.version();
            if ((item.version() == null && sha256 == null)
                    || !Files.exists(stamp)
                    || !Files.readString(stamp).equals(version)) {
                Files.deleteIfExists(part);
                Disk.publish(stamp, 0600, version);
            }
            for (boolean first = true; ; first = false) {
                long had = part.toFile().length();
                meter.set(had, item.size());
                try (var in = new ResumingInputStream(storage, item, meter, had, TRIES);
                        OutputStream out =
                                Files.newOutputStream(part, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                    Disk.copy(in, out, Long.MAX_VALUE);
                }
                try {
                    return unpack(part, sha256, into);
                } catch (SortieException e) {
                    // Without a stated length, a cut looks like the end. So it is asked whether there is more.
                    if (item.size() >= 0 || (!first && Files.size(part) == had)) {
                        throw e;
                    }
                }
            }
        } catch (IOException | RuntimeException e) {
            throw Fetcher.explained(address, e, blobs);
        }
    }

    private static Tree unpack(Path archive, @Nullable Hash stated, Blobs into) throws IOException {
        Hash found = stated == null ? null : Disk.hash(archive);
        if (!Objects.equals(found, stated)) {
            throw SortieException.badInput(
                    "its SHA-256 is " + found + ", not the stated " + stated + "; the file has changed or is damaged");
        }
        return Archives.extractWhole(archive, into);
    }

    private Storage open(String address) {
        return storages.open(storages.resolve(address, SERVER), SERVER);
    }

    private static Storage.Item file(Storage storage) throws IOException {
        Storage.Item item = ResumingInputStream.withRetries(storage::list).get(0);
        if (!item.path().isEmpty()) {
            throw SortieException.badInput("it is a folder, not a file");
        }
        return item;
    }
}
