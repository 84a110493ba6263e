package dev.sortie.model.api;

import dev.sortie.model.SortieException;

/** The body of every reply that reports a failure. */
public record ApiError(SortieException.Code code, String message) {
    /** The message of a server that is shutting down. The request may be repeated on the next one. */
    public static final String STOPPING = "the server is stopping";

    /** Ends the message of a server whose database or bucket is away. The request may be repeated later. */
    public static final String OUTAGE = "; running tasks go on, and the server waits for it";
}
