package dev.sortie.server.http;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.SortieException;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Remembers the replies to recent changes, so that a client that lost one can ask again without a second change. */
public final class IdempotencyCache {
    static final String HEADER = "Idempotency-Key";

    private static final int MOST = 1000;
    private static final int MINUTES = 15;
    private static final int LONGEST_KEY = 255;

    private static final class Change {
        private final long at = System.nanoTime();
        private @Nullable Object reply;

        /** A repeat that overtakes the first request waits for it. One that failed may be tried again. */
        synchronized @Nullable Object make(Call call, Route.Handler handler) throws IOException, InterruptedException {
            if (reply == null) {
                reply = handler.handle(call);
            } else {
                call.context.req().getInputStream().transferTo(OutputStream.nullOutputStream());
            }
            return reply;
        }

        boolean expired() {
            return System.nanoTime() - at > TimeUnit.MINUTES.toNanos(MINUTES);
        }
    }

    /** Oldest first. */
    private final Map<List<String>, Change> changes = new LinkedHashMap<>();

    public @Nullable Object handleOnce(Call call, Route.Handler handler) throws IOException, InterruptedException {
        Context context = call.context;
        String key = context.header(HEADER);
        if (key == null) {
            return handler.handle(call);
        }
        if (key.isEmpty() || key.length() > LONGEST_KEY) {
            throw SortieException.badInput("the header " + HEADER + " takes 1 to " + LONGEST_KEY + " characters");
        }
        return change(List.of(
                        call.token,
                        key,
                        context.method().name(),
                        context.path(),
                        requireNonNullElse(context.queryString(), "")))
                .make(call, handler);
    }

    private synchronized Change change(List<String> request) {
        var oldest = changes.values().iterator();
        while (oldest.hasNext() && (oldest.next().expired() || changes.size() > MOST)) {
            oldest.remove();
        }
        return changes.computeIfAbsent(request, it -> new Change());
    }
}
