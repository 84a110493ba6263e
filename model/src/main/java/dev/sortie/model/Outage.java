package dev.sortie.model;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The store's database or bucket could not be asked. This is no {@link SortieException}, which staging takes for a fault
 * of the task; whoever meets it tries again later.
 */
public final class Outage extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final long RETRY_MILLIS = 500;

    /** Work that is safe to repeat. */
    public interface Work<T> {
        T run() throws IOException;
    }

    public Outage(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** The outage that caused a failure, if one did. */
    public static Optional<Outage> causeOf(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof Outage outage) {
                return Optional.of(outage);
            }
        }
        return Optional.empty();
    }

    /** Repeats work for as long as it meets an outage, or until the thread is interrupted. */
    public static <T> T retryUntilOver(Work<T> work) throws IOException {
        while (true) {
            try {
                return work.run();
            } catch (Outage outage) {
                try {
                    Thread.sleep(RETRY_MILLIS);
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    throw outage;
                }
            }
        }
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
