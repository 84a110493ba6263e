package dev.sortie.store.backup;

import dev.sortie.files.Bucket;
import dev.sortie.files.Disk;
import dev.sortie.model.SortieException;
import dev.sortie.store.Store;
import dev.sortie.store.StoreLocation;
import dev.sortie.store.content.BucketBlobs;
import dev.sortie.store.database.Database;
import dev.sortie.store.database.DatabaseEngine;
import dev.sortie.store.database.Migrations;
import dev.sortie.store.database.StoredSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Fills an empty store of any kind from a {@link Backup}. No server uses the store until that has finished. */
public final class Restore {

    /** What has to be done to the restored store before a server may use it. */
    public interface Finish<T> {
        T apply(Store store) throws SQLException;
    }

    private final Path source;
    private final BackupManifest manifest;
    private final List<String> keys = new ArrayList<>();

    /** Reads the whole backup, and refuses one that is damaged. */
    public Restore(Path source) throws IOException {
        this.source = source;
        manifest = BackupManifest.read(source);
        for (BackupManifest.Table table : manifest.tables()) {
            Path dump = BackupManifest.dump(source, table.name());
            if (!Files.isRegularFile(dump) || !Disk.hash(dump).equals(table.hash())) {
                throw BackupManifest.damaged(dump, "is missing or has changed");
            }
        }
        long bytes = 0;
        for (Path file : StoreLocation.filesBelow(source)) {
            String key = source.relativize(file).toString();
            if (StoreLocation.KEY.matcher(key).matches()) {
                if (!Backup.intact(key, file)) {
                    throw BackupManifest.damaged(file, "has changed");
                }
                keys.add(key);
                bytes += Files.size(file);
            }
        }
        if (keys.size() != manifest.files() || bytes != manifest.bytes()) {
            throw BackupManifest.damaged(
                    source,
                    "has " + keys.size() + " files of " + bytes + " bytes, and should have " + manifest.files() + " of "
                            + manifest.bytes());
        }
    }

    public BackupManifest manifest() {
        return manifest;
    }

    /** For the database's leader only. After a failure this may be done again. */
    public <T> T into(StoreLocation location, Finish<T> finish) throws IOException, SQLException {
        Database database = location.database();
        database.migrateTo(manifest.schema());
        var settings = new StoredSettings(database);
        if (database.version() != manifest.schema()
                || (settings.get(StoredSettings.RESTORING).isEmpty() && !database.directly(TableCopier::allEmpty))) {
            throw SortieException.badInput(database + " is in use, and a restore overwrites nothing; "
                    + (database.shared() ? "set 'store.database' to an empty database" : "use a new SORTIE_HOME"));
        }
        location.adoptIfWithin(Set.copyOf(keys));
        location.claim();
        settings.put(StoredSettings.RESTORING, source.toString());
        copyFiles(location);
        loadTables(database.engine());
        database.migrateTo(Migrations.LATEST);
        T result = finish.apply(Store.of(location));
        settings.remove(StoredSettings.RESTORING);
        return result;
    }

    private void copyFiles(StoreLocation location) throws IOException {
        Bucket bucket = location.bucket();
        Path runs = location.runs();
        Disk.privateFolder(runs);
        for (String key : keys) {
            if (bucket != null) {
                bucket.upload(key, source.resolve(key));
                continue;
            }
            boolean stored = key.startsWith(BucketBlobs.FOLDER);
            Path file = (stored ? location.folder() : runs).resolve(key.substring(key.indexOf('/') + 1));
            Path arrived = Disk.temporaryBeside(file);
            Disk.folder(Disk.parent(file));
            Files.copy(source.resolve(key), arrived);
            Disk.setMode(arrived, stored ? 0400 : 0600);
            Disk.sync(arrived);
            Files.move(arrived, file, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    private void loadTables(DatabaseEngine engine) throws IOException, SQLException {
        try (Connection connection = engine.connect()) {
            connection.setAutoCommit(false);
            engine.fence(connection);
            for (BackupManifest.Table table : manifest.tables()) {
                TableCopier.load(connection, table.name(), BackupManifest.dump(source, table.name()));
                engine.continueSerials(connection, table.name());
            }
            connection.commit();
        }
    }
}
