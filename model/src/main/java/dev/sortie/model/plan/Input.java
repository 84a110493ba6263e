package dev.sortie.model.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sortie.model.Hash;
import dev.sortie.model.Value;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Something put into a task's workspace.
 *
 * @param name its path in the workspace
 * @param from the producer, for {@link Kind#OUTPUT}
 * @param sha256 what a remote file must hash to
 * @param extract whether a remote file is an archive to unpack
 * @param version what stands for a mounted path in the cache key
 * @param readOnly whether the task gets a link to its node's one copy, as for a dataset
 */
public record Input(
        String name,
        Kind kind,
        String source,
        @Nullable Dependency from,
        @Nullable String version,
        boolean optional,
        @Nullable Hash sha256,
        boolean extract,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean readOnly) {

    /** The name of the input that the step key {@code dataset} makes. */
    public static final String DATASET = ".dataset";

    /** What the source is. */
    public enum Kind {
        /** A file or folder of the submitting machine, snapshotted. */
        PATH,
        /** A path on the node, linked and never copied. */
        MOUNT,
        /** An output of other tasks of this run. */
        OUTPUT,
        /** An output of the round before. */
        PREVIOUS,
        /** An output of an earlier run, by its {@code run://} address. */
        RUN,
        /** Fetched by the server at submission: S3, HTTP, SSH, git a named storage, a model or a persistent folder. */
        REMOTE,
        /** A version of a dataset, which a node gets once and links read-only. */
        DATASET;

        public boolean snapshotted() {
            return this == PATH || this == RUN || this == REMOTE || this == DATASET;
        }
    }

    public static Input of(String name, Kind kind, String source, @Nullable Dependency from, boolean optional) {
        return new Input(name, kind, source, from, null, optional, null, false, false);
    }

    public Input asReadOnly() {
        return new Input(name, kind, source, from, version, optional, sha256, extract, true);
    }

    /** Whether a workspace has a link in its place, on a node that keeps files between tasks. */
    public boolean linked() {
        return readOnly || kind == Kind.MOUNT || kind == Kind.DATASET;
    }

    public String name(Map<String, Value> params) {
        return Templates.fillPath(name, params);
    }
}
