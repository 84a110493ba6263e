package dev.sortie.server.operations;

import dev.sortie.model.api.Operation;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import java.util.List;
import java.util.function.Supplier;

/** The routes for downloads and pulls that are under way. */
public final class OperationRoutes {
    /** What they need of the server. */
    public interface Parts {
        Operations operations();
    }

    private final Supplier<? extends Parts> parts;

    public OperationRoutes(Supplier<? extends Parts> parts) {
        this.parts = parts;
    }

    public List<Route> all() {
        return List.of(
                Route.of(
                        "GET /operations",
                        Who.USER,
                        Operation[].class,
                        "Downloads and pulls, of the last day",
                        it -> parts.get().operations().list(it.principal())),
                Route.of(
                        "GET /operations/{operation}",
                        Who.USER,
                        Operation.class,
                        "One of them",
                        it -> parts.get().operations().get(it.named("operation"), it.principal())),
                Route.of(
                                "POST /operations/{operation}/cancel",
                                Who.MEMBER,
                                Operation.class,
                                "Cancels it, and removes what it has fetched",
                                it -> parts.get().operations().cancel(it.named("operation"), it.principal()))
                        .audited("cancel"));
    }
}
