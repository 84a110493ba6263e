package dev.sortie.server.http;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.importers.nmtwizard.NmtSteps;
import dev.sortie.model.Json;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.ApiError;
import dev.sortie.model.api.ServerStatus;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.server.access.Caller;
import dev.sortie.server.access.Tls;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.service.Services;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the routes. The server's own account always has plain HTTP on the loopback address, beside what the config opens. */
public final class Http implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Http.class);

    private final Javalin app;
    private final Authenticator authenticator;
    private final IdempotencyCache idempotency = new IdempotencyCache();
    private final OpenCalls openCalls = new OpenCalls();
    private final ServerConfig.Listening listening;
    private final List<ServerConnector> connectors = new ArrayList<>();
    private final Map<Integer, LongAdder> replies = new ConcurrentHashMap<>();
    private final AtomicInteger serving = new AtomicInteger();
    private volatile long lastRequest = System.nanoTime();

    public Http(
            Supplier<Services> services,
            String token,
            Supplier<ServerConfig> settings,
            Supplier<ServerStatus> status,
            Runnable stop) {
        authenticator = new Authenticator(token, settings, services);
        listening = settings.get().listening();
        SslContextFactory.Server tls = listening.certificate() == null ? null : new SslContextFactory.Server();
        if (tls != null) {
            tls.setSslContext(Tls.of(requireNonNull(listening.certificate()), requireNonNull(listening.key())));
        }
        app = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.startup.startupWatcherEnabled = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            listen(config, listening.host(), listening.port(), tls);
            if (tls != null || !listening.host().equals(ServerConfig.Listening.LOOPBACK)) {
                listen(config, ServerConfig.Listening.LOOPBACK, 0, null);
            }
            config.routes.before(context -> {
                context.header("Content-Security-Policy", WebRoutes.INERT)
                        .header("X-Content-Type-Options", "nosniff")
                        .header("Referrer-Policy", "same-origin")
                        .header("Cache-Control", "no-store")
                        .header("Cross-Origin-Opener-Policy", "same-origin");
                authenticator.checkOrigin(context);
            });
            NmtRoutes.all()
                    .forEach(route -> config.routes.addHttpHandler(
                            route.method(),
                            route.path(),
                            context -> serve(
                                    route.handler(),
                                    new Call(
                                            context,
                                            authenticator.identify(context, NmtRoutes.token(context)),
                                            services))));
            WebRoutes.PAGES.forEach(path -> config.routes.get(path, WebRoutes::page));
            config.routes.get("/assets/{name}", context -> WebRoutes.send(context, context.pathParam("name")));
            config.routes.after(context -> replies.computeIfAbsent(context.statusCode(), it -> new LongAdder())
                    .increment());
            config.routes.exception(HttpResponseException.class, (failure, context) -> {
                if (String.valueOf(context.header("Accept")).startsWith("text/html")) {
                    WebRoutes.page(context.status(404));
                } else {
                    fail(
                            context,
                            SortieException.notFound("there is no route " + context.method() + " " + context.path()));
                }
            });
            config.routes.exception(
                    Exception.class, (failure, context) -> fail(context, explain(failure, context, services)));
            routes(status, stop)
                    .forEach(route -> config.routes.addHttpHandler(route.method(), route.path(), context -> {
                        var call = new Call(
                                context,
                                route.who() == Who.ANYONE ? Caller.NOBODY : authenticator.identify(context),
                                services);
                        serve(guarded(route), call);
                    }));
        });
        try {
            app.start();
        } catch (io.javalin.util.JavalinException e) {
            throw new SortieException(
                    SortieException.Code.BAD_INPUT,
                    "port " + listening.port() + " is taken, or " + listening.host()
                            + " is not this machine; change 'server.port' or 'server.host' in the config",
                    e);
        }
    }

    /** For the server's own account. */
    public String url() {
        return "http://" + ServerConfig.Listening.LOOPBACK + ":"
                + connectors.get(connectors.size() - 1).getLocalPort();
    }

    public String publicUrl() {
        return (listening.certificate() == null ? "http://" : "https://") + listening.host() + ":"
                + connectors.get(0).getLocalPort();
    }

    private void listen(JavalinConfig config, String host, int port, SslContextFactory.@Nullable Server tls) {
        config.jetty.addConnector((server, http) -> {
            var plain = new HttpConnectionFactory(new HttpConfiguration(http));
            var connector = tls == null ? new ServerConnector(server, plain) : new ServerConnector(server, tls, plain);
            connector.setHost(host);
            connector.setPort(port);
            connectors.add(connector);
            return connector;
        });
    }

    private List<Route> routes(Supplier<ServerStatus> status, Runnable stop) {
        var routes = new ArrayList<Route>();
        routes.add(Route.of("GET //healthz", Who.ANYONE, Map.class, "Succeeds while the server runs", it -> Map.of()));
        routes.add(Route.of(
                "GET //readyz",
                Who.ANYONE,
                Map.class,
                "Succeeds while it serves, and not while it stands by or waits for its store",
                it -> {
                    if (status.get().waiting() != null) {
                        throw SortieException.unavailable("not serving");
                    }
                    return Map.of();
                }));
        routes.add(Route.of("GET //metrics", Who.ADMIN, "text/plain", "Metrics for Prometheus", it -> {
            it.context.contentType("text/plain; version=0.0.4").result(Prometheus.scrape(it.services(), replies));
            return null;
        }));
        routes.add(Route.of("GET /openapi.json", Who.ANYONE, Map.class, "This document", it -> OpenApi.of(routes)));
        routes.add(Route.of("GET /server", Who.USER, ServerStatus.class, "The server's status", it -> status.get()));
        routes.add(Route.of("POST /server/stop", Who.ADMIN, ServerStatus.class, "Stops the server; tasks go on", it -> {
            if (status.get().waiting() == null) {
                it.services().accounts().audit(it.caller.name(), "stop server", "");
            }
            byte[] body = Json.bytes(status.get());
            it.context.res().setContentLength(body.length);
            it.reply("application/json").write(body);
            it.context.res().flushBuffer();
            stop.run();
            return null;
        }));
        Stream.of(
                        SubmitRoutes.all(),
                        RunRoutes.all(),
                        DeliveryRoutes.all(),
                        ResultRoutes.all(),
                        WebRoutes.all(authenticator),
                        CatalogueRoutes.all(),
                        NotebookRoutes.all(),
                        AdminRoutes.all())
                .forEach(routes::addAll);
        return routes;
    }

    /** A repeat is looked up before the caller's rights, since the first request may have removed what those go by. */
    private Route.Handler guarded(Route route) {
        String action = route.action();
        Route.Handler checked = call -> {
            call.require(route.who());
            Object value = route.handler().handle(call);
            if (route.withdraws()) {
                openCalls.closeRevoked(call);
            }
            if (action != null) {
                call.services().accounts().audit(call.caller.name(), action, call.target);
            }
            return value;
        };
        return action == null ? checked : call -> idempotency.handleOnce(call, checked);
    }

    private void serve(Route.Handler handler, Call call) throws IOException, InterruptedException {
        serving.incrementAndGet();
        try {
            openCalls.add(call);
            Object value = handler.handle(call);
            if (value != null) {
                Requests.reply(call.context, value);
            }
        } finally {
            openCalls.remove(call);
            lastRequest = System.nanoTime();
            serving.decrementAndGet();
        }
    }

    public Duration idleFor() {
        return serving.get() > 0 ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - lastRequest);
    }

    private static SortieException explain(Exception failure, Context context, Supplier<Services> services) {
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
        boolean cutOff = failure instanceof EOFException
                || failure.getCause() instanceof EOFException
                || !Requests.connection(context).isOpen();
        if (!cutOff) {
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
        // nmt-wizard's client knows fewer statuses.
        boolean foreign = context.path().startsWith(NmtSteps.PREFIX + "/");
        context.status(
                switch (failure.code()) {
                    case BAD_INPUT -> 400;
                    case UNAUTHORIZED -> foreign ? 403 : 401;
                    case FORBIDDEN -> 403;
                    case NOT_FOUND -> 404;
                    case TOO_MANY_REQUESTS -> 429;
                    case CONFLICT -> foreign ? 400 : 409;
                    case INTERNAL -> 500;
                    case UNAVAILABLE -> 503;
                });
        if (failure.code() == SortieException.Code.TOO_MANY_REQUESTS) {
            context.header("Retry-After", "1");
        }
        Requests.reply(context, new ApiError(failure.code(), failure.getMessage()));
    }

    @Override
    public void close() {
        app.stop();
    }
}
