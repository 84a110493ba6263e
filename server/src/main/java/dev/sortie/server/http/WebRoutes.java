package dev.sortie.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.api.Pass;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.web.Assets;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The web interface's own routes: its pages, which hold no data, and signing in. */
final class WebRoutes {
    /** Each is the same page, whose script then shows what the address names. */
    static final List<String> PAGES = List.of("/", "/runs/*", "/pools", "/catalogue", "/notebooks", "/launch");
    /** For all other replies, so that none can act as a page of this origin. */
    static final String INERT = "default-src 'none'; sandbox allow-downloads; frame-ancestors 'none'";

    private static final String POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private WebRoutes() {}

    static List<Route> all(Authenticator authenticator) {
        return List.of(
                Route.of(
                        "POST /tickets?for",
                        Who.USER,
                        Pass.class,
                        "A ticket that, as the last parameter 'ticket', stands in for the caller's token in one request, given as 'METHOD PATH'",
                        it -> authenticator.ticket(it.context)),
                Route.of(
                                "POST /sessions",
                                Who.USER,
                                Pass.class,
                                "A token for a browser, which lasts thirty days and no longer than the caller's. The body may hold the browser's earlier one, which is signed out if it is another user's",
                                WebRoutes::signIn)
                        .taking(Pass.class)
                        .withdrawing(),
                Route.of(
                                "DELETE /sessions",
                                Who.USER,
                                Map.class,
                                "Signs out: ends the caller's session, if it is one, and the notebook addresses that came from it or from the command line",
                                it -> {
                                    it.services().sessions().signOut(it.caller, Authenticator.token(it.context));
                                    return Map.of();
                                })
                        .withdrawing());
    }

    private static Pass signIn(Call call) throws IOException {
        String previous = call.context.contentLength() > 0
                ? Requests.body(call.context, Pass.class).secret()
                : null;
        return call.services().sessions().open(call.caller, Authenticator.token(call.context), previous);
    }

    static void page(Context context) {
        context.header("Content-Security-Policy", POLICY);
        send(context, "index.html");
    }

    static void send(Context context, String name) {
        Assets.Asset asset = Assets.get(name);
        // Javalin answers 304 if the browser has this version.
        context.header("Cache-Control", "no-cache")
                .header("ETag", '"' + asset.hash().hex() + '"')
                .contentType(asset.type())
                .result(asset.text().getBytes(UTF_8));
    }
}
