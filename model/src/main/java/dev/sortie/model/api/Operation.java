package dev.sortie.model.api;

import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.state.RunState;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something slow that the server does in the background, and takes up again after a restart.
 *
 * @param subject the model, dataset or image
 * @param totalBytes 0 while that is unknown
 */
public record Operation(
        RunId id,
        Kind kind,
        String subject,
        String team,
        String user,
        RunState state,
        long bytes,
        long totalBytes,
        @Nullable String failure,
        Instant submittedAt,
        @Nullable Instant endedAt) {
    /** Each id starts with its kind. */
    public enum Kind {
        /** Of a model. */
        DOWNLOAD,
        /** Of a dataset's files. */
        FETCH,
        /** Of an image, to a pool's nodes. */
        PULL;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Whether a name has the form of an operation's id. A run may have it too. */
    public static boolean couldName(String text) {
        return text.matches("(download|fetch|pull)-[a-z0-9]{6}");
    }

    public Operation at(long done, long all) {
        return new Operation(id, kind, subject, team, user, state, done, all, failure, submittedAt, endedAt);
    }

    public Operation ended(RunState outcome, @Nullable String cause) {
        return new Operation(
                id, kind, subject, team, user, outcome, bytes, totalBytes, cause, submittedAt, Instant.now());
    }

    public String progress() {
        return bytes == 0
                ? ""
                : Quantities.formatBytes(bytes)
                        + (totalBytes >= bytes ? " of " + Quantities.formatBytes(totalBytes) : "");
    }
}
