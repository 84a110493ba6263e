package dev.sortie.server.http;

import dev.sortie.model.api.Notebook;
import dev.sortie.server.http.Route.Who;
import java.util.List;

/** The routes for notebooks. One is stopped by cancelling its run. */
final class NotebookRoutes {
    private NotebookRoutes() {}

    static List<Route> all() {
        return List.of(
                Route.of(
                        "GET /notebooks",
                        Who.USER,
                        Notebook[].class,
                        "The notebooks of the caller's teams. Only its own have addresses",
                        it -> it.services().notebooks().list(it.caller, it.signIn())),
                Route.of("GET /notebooks/{run}", Who.RUN_READER, Notebook.class, "A notebook", NotebookRoutes::view),
                Route.of(
                                "PUT /notebooks/{run}",
                                Who.MEMBER,
                                Notebook.class,
                                "Starts a notebook. The client makes the id up, so this is safe to repeat",
                                it -> {
                                    it.services()
                                            .submissions()
                                            .notebook(
                                                    it.newId(),
                                                    it.caller,
                                                    Requests.body(it.context, Notebook.Request.class));
                                    return view(it);
                                })
                        .taking(Notebook.Request.class)
                        .audited("start notebook"));
    }

    private static Notebook view(Call call) {
        return call.services().notebooks().view(call.record(), call.caller, call.signIn());
    }
}
