package dev.sortie.store;

import dev.sortie.files.Bucket;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.ObjectStore;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.model.config.StoreConfig;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.BucketBlobs;
import dev.sortie.store.content.RunFiles;
import dev.sortie.store.database.Database;
import dev.sortie.store.database.StoredSettings;
import dev.sortie.store.records.RunStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A database and the file store that goes with it, whether or not this server leads. The file store is marked with the
 * database's id, since a server that had the wrong one would fail tasks and sweep away another's files.
 */
public final class StoreLocation implements AutoCloseable {
    /** The path of a stored file or a log, in a backup as in a bucket. */
    public static final Pattern KEY =
            Pattern.compile(BucketBlobs.FOLDER + "[0-9a-f]{2}/[0-9a-f]{64}|" + RunFiles.FOLDER + RunFiles.NAME);

    private static final String MARK = "ID";
    private static final String LOGS = "runs";
    private static final String HOW_TO_MOVE = "'sortie server backup' and 'restore' move a store";

    private final Home home;
    private final Path folder;
    private final Database database;
    private final StoredSettings settings;
    private final @Nullable Bucket bucket;

    private StoreLocation(Home home, Path folder, Database database, @Nullable Bucket bucket) {
        this.home = home;
        this.folder = folder;
        this.database = database;
        this.bucket = bucket;
        settings = new StoredSettings(database);
    }

    /** Connects, and changes nothing that a running server relies on. */
    public static StoreLocation open(Home home, StoreConfig config, Function<StorageConfig, ObjectStore> objectStores)
            throws IOException {
        Database database = Database.open(home, config);
        return new StoreLocation(
                home,
                config.path(),
                database,
                config.bucket() == null
                        ? null
                        : Bucket.open(config.bucket().url(), objectStores.apply(config.bucket())));
    }

    public Database database() {
        return database;
    }

    /** Refuses a file store that is not the database's. */
    public void check() throws IOException {
        // A leader that sets the store up writes these in the opposite order.
        Optional<String> kind = settings.get(StoredSettings.FILE_STORE);
        boolean filled = Files.exists(folder.resolve(BlobStore.FORMAT_FILE))
                && !BlobStore.shards(folder).isEmpty();
        Optional<String> ofFolder = read(folder.resolve(MARK));
        Optional<String> mark = bucket == null ? ofFolder : markOf(bucket);
        Optional<String> id = id();
        if (id.isEmpty()
                && (filled
                        || ofFolder.isPresent()
                        || mark.isPresent()
                        || (!database.shared() && !Disk.list(runs()).isEmpty()))) {
            throw databaseMissing();
        }
        if ((filled || ofFolder.isPresent()) && !ofFolder.equals(id)) {
            throw foreign(folder, "store.path");
        }
        if (mark.isPresent() && !mark.equals(id)) {
            throw foreign(this, "store.url");
        }
        boolean bound = kind.isPresent() && (database.shared() || new RunStore(database).lastSequence() > 0);
        if (bound && !kind.get().equals(kind())) {
            throw SortieException.badInput(database + " keeps its files in a " + kind.get() + ", but the config names "
                    + this + "; " + HOW_TO_MOVE);
        }
        if (bound && mark.isEmpty()) {
            throw SortieException.badInput(this + " is not the file store of " + database + "; "
                    + (bucket == null
                            ? "if you changed 'store.path', move the old folder there"
                            : "correct 'store.url' (" + HOW_TO_MOVE + ")")
                    + (database.shared() ? ". All servers of a database need the same file store" : ""));
        }
        if (bucket != null
                && mark.isEmpty()
                && !bucket.isEmpty()
                && markOf(bucket).isEmpty()) {
            throw SortieException.badInput(
                    bucket + " holds other objects; give 'store.url' an empty prefix of its own");
        }
    }

    /**
     * Gives a new SQLite database the file store that its home had before, if that holds nothing but the given files and
     * logs. Anything else would be lost to the next sweep, while the database that knows it may yet turn up.
     */
    public void adoptIfWithin(Set<String> keys) throws IOException {
        Optional<String> mark = bucket == null ? read(folder.resolve(MARK)) : markOf(bucket);
        if (database.shared() || id().isPresent() || mark.isEmpty() || !mark.equals(read(home.idFile()))) {
            return;
        }
        long others = keys().stream().filter(it -> !keys.contains(it)).count();
        if (others > 0) {
            throw SortieException.badInput("the store has " + Quantities.count(others, "file")
                    + " that the backup lacks, and 'gc' would remove them after a restore. First "
                    + howToClear());
        }
        settings.put(StoredSettings.ID, mark.get());
    }

    /** Ties the file store to the database, and returns the id that they share. For the leader only. */
    public String claim() throws IOException {
        check();
        BlobStore.prepare(folder);
        String id = id().orElseGet(Home::newId);
        settings.put(StoredSettings.ID, id);
        if (!database.shared() && !read(home.idFile()).equals(Optional.of(id))) {
            Disk.publish(home.idFile(), 0, id);
        }
        Path mark = folder.resolve(MARK);
        if (!Files.exists(mark)) {
            Disk.publish(mark, 0, id);
        }
        if (bucket != null && markOf(bucket).isEmpty()) {
            bucket.upload(MARK, mark);
        }
        settings.put(StoredSettings.FILE_STORE, kind());
        if (database.shared()) {
            Home nodes = nodeHome();
            Disk.privateFolder(nodes.root());
            Disk.publish(nodes.idFile(), 0, id);
            settings.put(StoredSettings.NODE_HOME, nodes.root().toString());
        }
        return id;
    }

    /**
     * See {@link Store#nodeHome}. Servers with a bucket may each have a folder of their own, so one that sees the last
     * leader's goes on in that, where the runners are.
     */
    Home nodeHome() throws IOException {
        if (!database.shared()) {
            return home;
        }
        Optional<Home> last = settings.get(StoredSettings.NODE_HOME).map(it -> new Home(Path.of(it)));
        return bucket != null && last.isPresent() && read(last.get().idFile()).equals(id())
                ? last.get()
                : new Home(folder.resolve("nodes"));
    }

    public Path folder() {
        return folder;
    }

    public Path runs() throws IOException {
        return nodeHome().root().resolve(LOGS);
    }

    public @Nullable Bucket bucket() {
        return bucket;
    }

    /** Nothing for a new database. It gets an id of its own, so that it is never taken for one that the home had before. */
    private Optional<String> id() {
        return settings.get(StoredSettings.ID);
    }

    private SortieException databaseMissing() {
        return SortieException.badInput("the file store belongs to another database than " + database
                + ", which is new; 'gc' would remove all that is stored. "
                + (database.shared()
                        ? "Correct 'store.database'"
                        : "Put the old database back in its place, or correct 'store' in the config")
                + ". To start afresh or from a backup, " + howToClear());
    }

    private String howToClear() {
        return (bucket == null ? "" : "set 'store.url' to an empty prefix and ") + "move " + folder
                + (database.shared()
                        ? " aside"
                        : " and " + home.root().resolve(LOGS) + " aside, or use a new SORTIE_HOME");
    }

    private Optional<String> markOf(Bucket marked) throws IOException {
        Path copy = Disk.temporaryBeside(home.idFile());
        try {
            return marked.download(MARK, copy) ? read(copy) : Optional.empty();
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    private static Optional<String> read(Path mark) throws IOException {
        return Files.exists(mark) ? Optional.of(Files.readString(mark).strip()) : Optional.empty();
    }

    private SortieException foreign(Object place, String key) {
        return SortieException.badInput("the file store " + place + " belongs to another database than " + database
                + "; correct 'store.database', or set '" + key + "' to an empty place");
    }

    private String kind() {
        return bucket == null ? "folder" : "bucket";
    }

    /** Names the file store. */
    @Override
    public String toString() {
        return bucket == null ? folder.toString() : bucket.toString();
    }

    @Override
    public void close() throws SQLException {
        try (bucket) {
            database.close();
        }
    }

    /** The paths that its files and logs would have in a backup. */
    public List<String> keys() throws IOException {
        var keys = new ArrayList<String>();

        if (bucket == null) {
            filesBelow(folder()).forEach(it -> keys.add(BucketBlobs.FOLDER + folder().relativize(it)));
        } else {
            keys.addAll(bucket.list("").keySet());
        }

        Path runs = runs();
        filesBelow(runs).forEach(it -> keys.add(RunFiles.FOLDER + runs.relativize(it)));
        keys.removeIf(KEY.asMatchPredicate().negate());
        return keys;
    }

    /** Unlike a walk, this does not mind folders that go meanwhile. */
    public static List<Path> filesBelow(Path folder) throws IOException {
        var found = new ArrayList<Path>();
        for (Path entry : Disk.list(folder)) {
            found.addAll(Files.isRegularFile(entry) ? List.of(entry) : filesBelow(entry));
        }
        return found;
    }
}
