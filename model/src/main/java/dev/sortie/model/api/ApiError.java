package dev.sortie.model.api;

import dev.sortie.model.SortieException;
import org.jspecify.annotations.Nullable;

/** The body of every reply that reports a failure. Programs go by its code and detail, never by its message. */
public record ApiError(SortieException.Code code, String message, SortieException.@Nullable Detail detail) {
    public ApiError(SortieException.Code code, String message) {
        this(code, message, null);
    }

    public static ApiError of(SortieException failure) {
        return new ApiError(failure.code(), failure.getMessage(), failure.detail());
    }

    public SortieException toException() {
        return SortieException.of(code, detail, message);
    }
}
