package dev.sortie.server.notebooks;

import dev.sortie.model.RunId;
import dev.sortie.model.api.Notebook;
import dev.sortie.server.access.SignIn;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.principal.Principal;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/** The routes for notebooks. One is stopped by cancelling its run. */
public final class NotebookRoutes {
    /** What they need of the server. */
    public interface Parts {
        Notebooks notebooks();

        void submitNotebook(RunId id, Principal principal, Notebook.Request request) throws IOException;
    }

    private final Supplier<? extends Parts> parts;

    public NotebookRoutes(Supplier<? extends Parts> parts) {
        this.parts = parts;
    }

    public List<Route> all() {
        return List.of(
                Route.of(
                        "GET /notebooks",
                        Who.USER,
                        Notebook[].class,
                        "The notebooks of the caller's teams. Only its own have addresses",
                        it -> parts.get().notebooks().list(it.principal(), SignIn.of(it.principal(), it.token))),
                Route.of("GET /notebooks/{run}", Who.RUN_READER, Notebook.class, "A notebook", this::view),
                Route.of(
                                "PUT /notebooks/{run}",
                                Who.MEMBER,
                                Notebook.class,
                                "Starts a notebook. The client makes the id up, so this is safe to repeat",
                                it -> {
                                    parts.get()
                                            .submitNotebook(
                                                    it.newId(),
                                                    it.principal(),
                                                    Requests.body(it.context, Notebook.Request.class));
                                    return view(it);
                                })
                        .taking(Notebook.Request.class)
                        .audited("start notebook"));
    }

    private Notebook view(Call call) {
        return parts.get().notebooks().view(call.record(), call.principal(), SignIn.of(call.principal(), call.token));
    }
}
