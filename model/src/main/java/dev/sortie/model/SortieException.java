package dev.sortie.model;

import static java.util.Objects.requireNonNull;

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

    private final Code code;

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

    public Code code() {
        return code;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
