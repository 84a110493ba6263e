package dev.sortie.store.database;

import dev.sortie.files.Disk;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;

/** A database in one file. The home's lock keeps other servers away, so writes need no fence. */
public final class Sqlite implements DatabaseEngine {
    public static final String SERIAL = "INTEGER PRIMARY KEY AUTOINCREMENT";

    private final Path file;
    private final Path backupLock;
    private final SQLiteDataSource source;

    Sqlite(Path file) throws IOException {
        this.file = file;
        backupLock = file.resolveSibling("backup.lock");
        Path log = Path.of(file + "-wal");
        // SQLite would drop the log of a database that is not there.
        if (!Files.exists(file) && log.toFile().length() > 0) {
            throw SortieException.badInput(
                    file + " is missing, and " + log
                            + " holds its last changes. Put the database back, or move that file too and keep the two together");
        }
        // It holds submitters' environments. SQLite gives the files beside it the same mode when it makes them.
        if (!Files.exists(file)) {
            Files.createFile(file);
        }
        for (String ending : List.of("", "-wal", "-shm")) {
            Path part = Path.of(file + ending);
            if (Files.exists(part)) {
                Disk.setMode(part, 0600);
            }
        }
        var config = new SQLiteConfig();
        config.setJournalMode(SQLiteConfig.JournalMode.WAL);
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        config.setBusyTimeout(60_000);
        config.setTransactionMode(SQLiteConfig.TransactionMode.IMMEDIATE);
        config.setTempStore(SQLiteConfig.TempStore.MEMORY);
        config.setGetGeneratedKeys(false);
        // Removed records hold secrets, which would otherwise stay in the file's free space.
        config.setPragma(SQLiteConfig.Pragma.SECURE_DELETE, "true");
        source = new SQLiteDataSource(config);
        source.setUrl("jdbc:sqlite:" + file.toUri());
    }

    Path file() {
        return file;
    }

    @Override
    public Connection connect() throws SQLException {
        return source.getConnection();
    }

    @Override
    public int version(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("PRAGMA user_version")) {
            return row.getInt(1);
        }
    }

    @Override
    public void migrate(int target) throws SQLException {
        Migrations.apply(source, "TEXT", SERIAL, target);
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.execute("PRAGMA user_version = " + target);
        }
    }

    @Override
    public String begin() {
        return "BEGIN IMMEDIATE";
    }

    @Override
    public void fence(Connection connection) {}

    @Override
    public String using(String index) {
        return " INDEXED BY " + index + " ";
    }

    @Override
    public void beginSnapshot(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("BEGIN DEFERRED");
        }
    }

    /** SQLite goes on from the highest number by itself. */
    @Override
    public void continueSerials(Connection connection, String table) {}

    @Override
    public Hold announceBackup() throws IOException {
        var channel = FileChannel.open(
                backupLock, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        channel.lock(0, Long.MAX_VALUE, true);
        return channel::close;
    }

    @Override
    public boolean backupAnnounced(Connection connection) throws IOException {
        try (var channel = FileChannel.open(backupLock, StandardOpenOption.WRITE)) {
            return channel.tryLock() == null;
        } catch (NoSuchFileException e) {
            return false;
        } catch (OverlappingFileLockException e) {
            return true;
        }
    }

    @Override
    public Optional<Outage> outage(SQLException failure) {
        return Optional.empty();
    }

    @Override
    public String toString() {
        return file.toString();
    }
}
