package dev.sortie.model.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where the server keeps its records and files.
 *
 * @param path the file store, or with a bucket its cache
 * @param limit bytes, or 0 for no limit
 * @param changesPerRun the bytes that a run may collect beyond its declared outputs
 * @param database null for SQLite in the home
 */
public record StoreConfig(
        Path path,
        long limit,
        long changesPerRun,
        @Nullable Postgres database,
        @Nullable StorageConfig bucket) {

    /**
     * A PostgreSQL database. It prints without its password and options.
     *
     * @param options the JDBC driver's
     * @param takeoverAfter how long its leader may be silent before another server takes over
     */
    public record Postgres(
            String host,
            int port,
            String name,
            String user,
            @Nullable Secret password,
            Map<String, String> options,
            Duration takeoverAfter) {
        public Postgres {
            options = Map.copyOf(options);
        }

        @Override
        public String toString() {
            return "postgresql://" + user + "@" + host + ":" + port + "/" + name;
        }
    }

    /** Whether a running server could go on with the other config. */
    public boolean samePlaces(StoreConfig other) {
        return path.equals(other.path)
                && Objects.equals(database, other.database)
                && Objects.equals(bucket, other.bucket);
    }
}
