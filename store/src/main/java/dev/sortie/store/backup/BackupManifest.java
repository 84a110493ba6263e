package dev.sortie.store.backup;

import dev.sortie.files.Disk;
import dev.sortie.files.Text;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.store.database.Migrations;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;

/**
 * What a backup's folder holds. It is written last, so a folder without it is no backup.
 *
 * @param schema the number of the last migration that the database had
 * @param files how many stored files and logs there are
 * @param bytes their size
 */
public record BackupManifest(int format, int schema, Instant takenAt, List<Table> tables, long files, long bytes) {
    static final int FORMAT = 1;
    private static final String NAME = "sortie-backup.json";

    /** A table, and the hash of its dump. */
    public record Table(String name, long rows, Hash hash) {}

    public long runs() {
        return tables.stream()
                .filter(it -> it.name().equals("runs"))
                .mapToLong(Table::rows)
                .sum();
    }

    public static Path dump(Path backup, String table) {
        return backup.resolve("tables").resolve(table + ".jsonl");
    }

    static BackupManifest read(Path backup) throws IOException {
        Path file = backup.resolve(NAME);
        if (!Files.isRegularFile(file)) {
            throw SortieException.badInput(backup + " is no backup, or one that did not finish: it has no " + NAME
                    + "; name a folder that 'sortie server backup' wrote");
        }
        try {
            BackupManifest manifest = Json.read(Text.lenient(Files.readAllBytes(file)), BackupManifest.class);
            if (manifest.format() > FORMAT || manifest.schema() > Migrations.LATEST) {
                throw SortieException.badInput(backup + " was written by a newer Sortie; upgrade Sortie");
            }
            if (manifest.format() < 1 || manifest.tables().isEmpty()) {
                throw damaged(file, "is incomplete");
            }
            return manifest;
        } catch (UncheckedIOException e) {
            throw damaged(file, "can't be read");
        }
    }

    static SortieException damaged(Path part, String how) {
        return SortieException.badInput("the backup is damaged: " + part + " " + how + "; use another copy of it");
    }

    void write(Path backup) throws IOException {
        Disk.publish(backup.resolve(NAME), 0, Json.write(this) + "\n");
        Disk.sync(backup);
    }
}
