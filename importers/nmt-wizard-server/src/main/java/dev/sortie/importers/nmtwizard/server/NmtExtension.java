package dev.sortie.importers.nmtwizard.server;

import dev.sortie.importers.nmtwizard.NmtSteps;
import dev.sortie.model.RunId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.NmtLaunch;
import dev.sortie.server.app.ServerComponents;
import dev.sortie.server.app.ServerExtension;
import dev.sortie.server.http.ForeignApi;
import dev.sortie.server.http.Requests;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import java.util.List;
import java.util.function.Supplier;

/** Serves nmt-wizard's REST API, and takes its launches from Sortie's own clients. */
public final class NmtExtension implements ServerExtension {
    @Override
    public List<Route> routes(Supplier<ServerComponents> server) {
        return List.of(Route.of(
                        "POST /runs/{run}/nmt-wizard",
                        Who.MEMBER,
                        NmtLaunch.Launched.class,
                        "Submits one of nmt-wizard's launches",
                        it -> {
                            NmtLaunch request = Requests.body(it.context, NmtLaunch.class);
                            return NmtLauncher.launch(
                                    server.get(),
                                    it.principal(),
                                    new RunId(it.named("run")),
                                    request,
                                    request.attachments() == null
                                            ? Tree.EMPTY
                                            : server.get().uploads().take(request.attachments(), it.principal()));
                        })
                .taking(NmtLaunch.class)
                .audited("submit run"));
    }

    /** Its client knows fewer statuses. */
    @Override
    public List<ForeignApi> foreignApis(Supplier<ServerComponents> server) {
        return List.of(new ForeignApi(
                NmtSteps.PREFIX,
                new NmtRoutes(server).all(),
                NmtRoutes::token,
                status -> status == 401 ? 403 : status == 409 ? 400 : status));
    }
}
