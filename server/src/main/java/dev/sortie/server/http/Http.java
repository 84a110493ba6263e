package dev.sortie.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Disk;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.ApiError;
import dev.sortie.model.api.ServerStatus;
import dev.sortie.server.service.Services;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import java.io.EOFException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the API on the loopback address to callers that hold the token. */
public final class Http implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Http.class);
    private static final String LOOPBACK = "127.0.0.1";

    private final Javalin app;
    private final AtomicInteger serving = new AtomicInteger();
    private volatile long lastRequest = System.nanoTime();

    public Http(Supplier<Services> services, String token, int port, Supplier<ServerStatus> status, Runnable stop) {
        byte[] expected = ("Bearer " + token).getBytes(UTF_8);
        app = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.startup.startupWatcherEnabled = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            config.routes.before(context -> {
                if (!MessageDigest.isEqual(
                        expected,
                        String.valueOf(context.header("Authorization")).getBytes(UTF_8))) {
                    throw new SortieException(
                            SortieException.Code.UNAUTHORIZED,
                            "this needs the header 'Authorization: Bearer TOKEN', with the token in server.json");
                }
                serving.incrementAndGet();
                context.attribute("counted", true);
            });
            config.routes.after(context -> {
                if (context.attribute("counted") != null) {
                    lastRequest = System.nanoTime();
                    serving.decrementAndGet();
                }
            });
            config.routes.exception(
                    HttpResponseException.class,
                    (failure, context) -> fail(
                            context,
                            SortieException.notFound("there is no route " + context.method() + " " + context.path())));
            config.routes.exception(Exception.class, (failure, context) -> fail(context, explain(failure, services)));
            new Routes(services, status, stop).addTo(config.routes);
        });
        try {
            app.start(LOOPBACK, port);
        } catch (io.javalin.util.JavalinBindException e) {
            throw new SortieException(
                    SortieException.Code.BAD_INPUT,
                    "port " + port + " is taken; change 'server.port' in the config",
                    e);
        }
    }

    public String url() {
        return "http://" + LOOPBACK + ":" + app.port();
    }

    public Duration idleFor() {
        return serving.get() > 0 ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - lastRequest);
    }

    private static SortieException explain(Exception failure, Supplier<Services> services) {
        if (failure instanceof SortieException known) {
            return known;
        }
        Optional<Outage> outage = Outage.behind(failure);
        if (outage.isPresent()) {
            return SortieException.unavailable(outage.get().getMessage() + ApiError.OUTAGE);
        }
        if (Disk.isFull(failure)) {
            return SortieException.unavailable(
                    Disk.describe(failure, services.get().store().blobs().root()) + "; make room and try again");
        }
        if (!(failure instanceof EOFException || failure.getCause() instanceof EOFException)) {
            LOG.error("A request failed", failure);
        }
        return new SortieException(
                SortieException.Code.INTERNAL,
                "the server failed (" + failure + "); its log, server.log in SORTIE_HOME, has the details");
    }

    private static void fail(Context context, SortieException failure) throws RuntimeException {
        if (context.res().isCommitted()) {
            // Ending the reply normally would pass half a listing off as the whole.
            org.eclipse.jetty.ee10.servlet.ServletContextRequest.getServletContextRequest(context.req())
                    .getServletChannel()
                    .abort(failure);
            return;
        }
        context.status(
                switch (failure.code()) {
                    case BAD_INPUT -> 400;
                    case UNAUTHORIZED -> 401;
                    case NOT_FOUND -> 404;
                    case CONFLICT -> 409;
                    case INTERNAL -> 500;
                    case UNAVAILABLE -> 503;
                });
        Requests.reply(context, new ApiError(failure.code(), failure.getMessage()));
    }

    @Override
    public void close() {
        app.stop();
    }
}
