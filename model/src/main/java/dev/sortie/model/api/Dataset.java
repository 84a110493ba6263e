package dev.sortie.model.api;

import dev.sortie.model.Hash;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A team's named folder of files, with its versions, newest first. */
public record Dataset(String name, String team, List<Version> versions) {
    /**
     * One content of a dataset.
     *
     * @param version the start of the hash of its tree
     */
    public record Version(
            String version, Hash tree, long files, long bytes, String source, String user, Instant addedAt) {}

    /**
     * What to add as a dataset's newest version.
     *
     * @param source the address to fetch, or for an upload the folder that it came from
     * @param environment may hold the credentials for S3
     */
    public record Addition(
            String source,
            @Nullable Uploaded uploaded,
            @Nullable Hash sha256,
            boolean extract,
            @Nullable String team,
            Map<String, String> environment) {
        @Override
        public String toString() {
            return "Addition of " + source;
        }
    }

    /** An upload gives the dataset at once, and an address the operation that fetches it. */
    public record Added(@Nullable Dataset dataset, @Nullable Operation operation) {}
}
