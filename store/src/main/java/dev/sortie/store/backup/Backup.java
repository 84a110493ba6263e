package dev.sortie.store.backup;

import dev.sortie.files.Bucket;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.store.References;
import dev.sortie.store.Store;
import dev.sortie.store.StoreLocation;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.BucketBlobs;
import dev.sortie.store.content.BundleWriter;
import dev.sortie.store.content.RunFiles;
import dev.sortie.store.database.Database;
import dev.sortie.store.database.DatabaseEngine;
import dev.sortie.store.database.StoredSettings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Copies a store into a folder, while its server goes on. The tables are copied as of one moment and the files
 * afterwards. Nothing is removed meanwhile, and a copy that lacks a file that its tables refer to is refused.
 */
public final class Backup {

    private final StoreLocation location;
    private final Path target;
    private final Set<Path> folders = new LinkedHashSet<>();
    private long files;
    private long bytes;

    private Backup(StoreLocation location, Path target) {
        this.location = location;
        this.target = target;
    }

    /** {@code target} must be new or empty, and is left empty by a failure. */
    public static BackupManifest take(StoreLocation location, Path target) throws IOException, SQLException {
        Database database = location.database();
        if (database.version() == 0
                || new StoredSettings(database).get(StoredSettings.FILE_STORE).isEmpty()) {
            throw SortieException.badInput("there is nothing to back up: no server has used " + database + " yet");
        }
        Store.refuseUnfinishedRestore(database);
        location.check();
        if (Files.exists(target)
                && !(Files.isDirectory(target) && Disk.list(target).isEmpty())) {
            throw SortieException.badInput(target + " is in the way; name a new or empty folder for the backup");
        }
        if (target.startsWith(location.folder()) || target.startsWith(location.runs())) {
            throw SortieException.badInput(target + " is inside the store; name a folder outside it");
        }
        try {
            Disk.setMode(Disk.privateFolder(target), 0700);
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, target) + "; name a folder that you can write to");
        }
        try {
            return new Backup(location, target).write();
        } catch (IOException | SQLException | RuntimeException e) {
            for (Path part : Disk.list(target)) {
                Disk.delete(part);
            }
            throw e;
        }
    }

    private BackupManifest write() throws IOException, SQLException {
        DatabaseEngine engine = location.database().engine();
        BackupManifest manifest;
        try (DatabaseEngine.Hold unused = engine.announceBackup()) {
            Instant takenAt = Instant.now().truncatedTo(ChronoUnit.SECONDS);
            int schema;
            References references;
            var needed = new HashMap<Hash, References.Holder>();
            var tables = new ArrayList<BackupManifest.Table>();
            try (Connection connection = engine.connect()) {
                engine.beginSnapshot(connection);
                schema = engine.version(connection);
                for (String table : TableCopier.names(connection)) {
                    tables.add(dump(connection, table));
                }
                references = new References(location.database().through(connection), schema, needed::putIfAbsent);
            }
            copyFiles();
            requireWhole(references, needed);
            manifest = new BackupManifest(BackupManifest.FORMAT, schema, takenAt, tables, files, bytes);
        }
        for (Path folder : folders) {
            Disk.sync(folder);
        }
        manifest.write(target);
        return manifest;
    }

    private void requireWhole(References references, Map<Hash, References.Holder> needed) {
        var lacking = new LinkedHashMap<>(references.follow(this::readCopy));
        needed.forEach((hash, holder) -> {
            if (!Files.exists(copyOf(hash))) {
                lacking.put(hash, holder);
            }
        });
        if (!lacking.isEmpty()) {
            var first = lacking.entrySet().iterator().next();
            throw SortieException.unavailable("the stored file " + first.getKey() + " of "
                    + first.getValue().name()
                    + " is missing from " + location
                    + (lacking.size() == 1 ? "" : ", with " + (lacking.size() - 1) + " more")
                    + ", so the backup would not be whole. Put it back from an earlier backup, or run '"
                    + first.getValue().removal() + "'");
        }
    }

    private <T> T readCopy(Hash hash, Class<T> type) throws IOException {
        return Json.MAPPER.readValue(copyOf(hash).toFile(), type);
    }

    private Path copyOf(Hash hash) {
        return BlobStore.place(target.resolve(BucketBlobs.FOLDER), hash);
    }

    private BackupManifest.Table dump(Connection connection, String table) throws IOException, SQLException {
        Path file = withFolder(BackupManifest.dump(target, table));
        long rows;
        try (OutputStream out = Files.newOutputStream(file)) {
            rows = TableCopier.dump(connection, table, out);
        }
        Disk.sync(file);
        return new BackupManifest.Table(table, rows, Disk.hash(file));
    }

    /** A file that goes meanwhile was found unneeded before the backup began. */
    private void copyFiles() throws IOException {
        Bucket bucket = location.bucket();
        if (bucket == null) {
            copyFolder(location.folder());
        } else {
            for (String start : List.of(BucketBlobs.FOLDER, RunFiles.FOLDER)) {
                for (String key : bucket.list(start).keySet()) {
                    if (StoreLocation.KEY.matcher(key).matches()
                            && bucket.download(key, withFolder(target.resolve(key)))) {
                        copied(key, bucket + "/" + key);
                    }
                }
            }
        }
        Path runs = location.runs();
        for (Path file : StoreLocation.filesBelow(runs)) {
            String key = RunFiles.FOLDER + runs.relativize(file);
            if (StoreLocation.KEY.matcher(key).matches() && !Files.exists(target.resolve(key))) {
                copy(file, key);
            }
        }
    }

    /** A file's bundle is there before it is, so what is listed first is either whole or in a bundle read later. */
    private void copyFolder(Path store) throws IOException {
        var listed = new LinkedHashSet<Path>();
        for (String shard : BlobStore.shards(store)) {
            listed.addAll(BlobStore.files(store, shard));
        }
        BundleWriter.forEach(store.resolve(BundleWriter.FOLDER), (hash, content) -> {
            Path file = BlobStore.place(store, hash);
            String key = BucketBlobs.FOLDER + store.relativize(file);
            listed.remove(file);
            if (!Files.exists(target.resolve(key))) {
                Files.write(withFolder(target.resolve(key)), content);
                copied(key, file);
            }
        });
        for (Path file : listed) {
            copy(file, BucketBlobs.FOLDER + store.relativize(file));
        }
    }

    /** Whether a copy has the hash that it is named after, if it is. */
    static boolean intact(String key, Path copy) throws IOException {
        return !key.startsWith(BucketBlobs.FOLDER)
                || key.endsWith(Disk.hash(copy).hex());
    }

    private void copy(Path file, String key) throws IOException {
        try {
            Files.copy(file, withFolder(target.resolve(key)), StandardCopyOption.REPLACE_EXISTING);
        } catch (NoSuchFileException e) {
            if (Files.exists(file)) {
                throw e;
            }
            return;
        }
        copied(key, file);
    }

    private void copied(String key, Object source) throws IOException {
        Path copy = target.resolve(key);
        if (!intact(key, copy)) {
            throw SortieException.unavailable(
                    "the stored file " + source
                            + " is damaged: its content has another hash. Run 'sortie fsck', which mends it or names what needs it");
        }
        Disk.sync(copy);
        files++;
        bytes += Files.size(copy);
    }

    private Path withFolder(Path file) throws IOException {
        Path folder = Disk.folder(Disk.parent(file));
        while (!folder.equals(target) && folders.add(folder)) {
            folder = Disk.parent(folder);
        }
        return file;
    }
}
