package dev.sortie.model;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A failure to show to the user as it is: the message gives the cause and what to do next. */
public final class SortieException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** What kind of failure this is. Programs may rely on these names. */
    public enum Code {
        BAD_INPUT,
        NOT_FOUND,
        /** The request is sound, but not in the state that things are in. */
        CONFLICT,
        UNAUTHORIZED,
        /** The caller is known, and may not do this. */
        FORBIDDEN,
        TOO_MANY_REQUESTS,
        /** The server or its disk can't serve now. Trying again may help. */
        UNAVAILABLE,
        INTERNAL
    }

    /** Why a server is {@link Code#UNAVAILABLE}, where a client does something else for it. */
    public enum Detail {
        /** It is shutting down. The request may be repeated on the next one. */
        STOPPING,
        /** It waits for its database or bucket. The request may be repeated later. */
        OUTAGE
    }

    private final Code code;
    private @Nullable Detail detail;

    public SortieException(Code code, String message) {
        super(message);
        this.code = code;
    }

    public SortieException(Code code, String message, Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    public static SortieException badInput(String message) {
        return new SortieException(Code.BAD_INPUT, message);
    }

    public static SortieException notFound(String message) {
        return new SortieException(Code.NOT_FOUND, message);
    }

    public static SortieException conflict(String message) {
        return new SortieException(Code.CONFLICT, message);
    }

    public static SortieException unavailable(String message) {
        return new SortieException(Code.UNAVAILABLE, message);
    }

    public static SortieException stopping() {
        return of(Code.UNAVAILABLE, Detail.STOPPING, "the server is stopping");
    }

    public static SortieException waitingFor(Outage outage) {
        return of(
                Code.UNAVAILABLE,
                Detail.OUTAGE,
                outage.getMessage() + "; running tasks go on, and the server waits for it");
    }

    public static SortieException of(Code code, @Nullable Detail detail, String message) {
        var failure = new SortieException(code, message);
        failure.detail = detail;
        return failure;
    }

    public @Nullable Detail detail() {
        return detail;
    }

    public Code code() {
        return code;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
