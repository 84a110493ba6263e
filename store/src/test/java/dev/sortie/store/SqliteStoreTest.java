package dev.sortie.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.config.StoreConfig;
import dev.sortie.store.backup.Backup;
import dev.sortie.store.backup.BackupManifest;
import dev.sortie.store.backup.Restore;
import dev.sortie.store.content.Lease;
import dev.sortie.store.database.Migrations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.HashSet;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SqliteStoreTest extends StoreContract {
    @Override
    StoreConfig.Postgres database(String name) {
        return null;
    }

    @Override
    String setVersionTo999() {
        return "PRAGMA user_version = 999";
    }

    @Test
    void theLatestVersionIsThatOfTheLastScript() throws IOException {
        assertThat(Disk.list(Path.of("src/main/resources/dev/sortie/store/migrations")))
                .hasSize(Migrations.LATEST);
    }

    @Test
    void aBackupTakesASmallFileThatIsNotYetWholeFromItsBundle() throws Exception {
        try (Leader from = lead("a");
                Leader to = lead("b");
                Lease lease = from.store().blobs().lease()) {
            byte[] content = {1, 2, 3};
            Hash hash = lease.addSoon(content);
            lease.flush();
            Disk.publish(lease.path(hash), 0, "");
            Backup.take(from.location, folder.resolve("copy"));
            new Restore(folder.resolve("copy")).into(to.location, store -> store);
            assertThat(to.store().blobs().path(hash)).hasBinaryContent(content);
        }
    }

    @Test
    void nothingOfRemovedRecordsStaysInTheFiles() throws Exception {
        try (Leader leader = lead("a")) {
            Store store = leader.store();
            // As an earlier release removed them.
            store.files().saveEnvironment(RUN, Map.of("TOKEN", "gone ".repeat(5000)));
            try (Connection old = store.database().engine().connect();
                    Statement statement = old.createStatement()) {
                statement.execute("PRAGMA secure_delete = OFF");
                statement.execute("DELETE FROM environments");
            }
            assertThat(databaseFiles()).contains("gone ");
            store.database().eraseRemoved();
            assertThat(databaseFiles().contains("gone ")).isFalse();

            var kept = new HashSet<String>();
            var sizes = new Random(1);
            for (int i = 0; i < 200; i++) {
                var run = new RunId("r" + i + "-aaaaaa");
                boolean keep = i % 3 == 0;
                store.files()
                        .saveEnvironment(
                                run, Map.of("TOKEN", (keep ? "kept " : "gone ").repeat(1 + sizes.nextInt(1200))));
                if (keep) {
                    kept.add(run.text());
                }
            }
            store.files().removeAllBut(kept);
            store.database().eraseRemoved();
            assertThat(databaseFiles().contains("gone ")).isFalse();
            for (String run : kept) {
                assertThat(store.files().environment(new RunId(run)).get("TOKEN"))
                        .startsWith("kept ");
            }
        }
    }

    private String databaseFiles() throws IOException {
        return Files.readString(folder.resolve("a/sortie.db"), ISO_8859_1)
                + Files.readString(folder.resolve("a/sortie.db-wal"), ISO_8859_1);
    }

    @Test
    void damageIsNamedByABackupAndByARestore() throws Exception {
        Path copy = folder.resolve("copy");
        try (Leader leader = lead("a")) {
            fill(leader);
            Backup.take(leader.location, copy);
            Path stored = StoreLocation.filesBelow(copy.resolve("files")).get(0);
            Path original =
                    leader.location.folder().resolve(copy.resolve("files").relativize(stored));
            Disk.publish(original, 0, "x");
            assertThatThrownBy(() -> Backup.take(leader.location, folder.resolve("next")))
                    .hasMessageContaining(original + " is damaged");
            assertThat(folder.resolve("next")).isEmptyDirectory();

            Disk.publish(stored, 0, "x");
            assertThatThrownBy(() -> new Restore(copy)).hasMessageContaining(stored + " has changed");
            Files.delete(stored);
            assertThatThrownBy(() -> new Restore(copy)).hasMessageContaining("should have 3");
        }
        Files.writeString(BackupManifest.dump(copy, "runs"), "");
        assertThatThrownBy(() -> new Restore(copy)).hasMessageContaining("runs.jsonl is missing or has changed");
        Files.writeString(copy.resolve("sortie-backup.json"), "{\"format\": 2}");
        assertThatThrownBy(() -> new Restore(copy)).hasMessageContaining("newer Sortie");
        Files.writeString(copy.resolve("sortie-backup.json"), "{\"for");
        assertThatThrownBy(() -> new Restore(copy)).hasMessageContaining("can't be read");
    }
}
