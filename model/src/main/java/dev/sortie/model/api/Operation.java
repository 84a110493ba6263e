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
 * @param total bytes, or 0 while that is unknown
 */
public record Operation(
        RunId id,
        Kind kind,
        String subject,
        String team,
        String user,
        RunState state,
        long bytes,
        long total,
        @Nullable String error,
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
        return new Operation(id, kind, subject, team, user, state, done, all, error, submittedAt, endedAt);
    }

    public Operation ended(RunState outcome, @Nullable String cause) {
        return new Operation(id, kind, subject, team, user, outcome, bytes, total, cause, submittedAt, Instant.now());
    }

    public String progress() {
        return bytes == 0
                ? ""
                : Quantities.formatBytes(bytes) + (total >= bytes ? " of " + Quantities.formatBytes(total) : "");
    }
}
