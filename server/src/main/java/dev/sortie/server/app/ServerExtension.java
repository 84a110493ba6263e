package dev.sortie.server.app;

import dev.sortie.server.http.ForeignApi;
import dev.sortie.server.http.Route;
import java.util.List;
import java.util.function.Supplier;

/** Adds routes to the server. Found by {@link java.util.ServiceLoader}. {@code server} throws while the server does not serve. */
public interface ServerExtension {
    /** Routes of Sortie's own API, with its access check, audit log and OpenAPI document. */
    List<Route> routes(Supplier<ServerComponents> server);

    List<ForeignApi> foreignApis(Supplier<ServerComponents> server);
}
