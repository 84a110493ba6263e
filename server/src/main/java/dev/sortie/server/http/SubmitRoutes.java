package dev.sortie.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.Submission;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.remote.Storages;
import dev.sortie.server.service.Services;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The routes by which files and runs come in. */
final class SubmitRoutes {
    private SubmitRoutes() {}

    static List<Route> all() {
        return List.of(
                Route.of(
                                "POST /runs/{run}/files/missing",
                                Who.MEMBER,
                                Hash[].class,
                                "Of a list of hashes, those that have to be uploaded",
                                it -> it.services()
                                        .uploads()
                                        .missing(
                                                it.newId(),
                                                it.caller,
                                                List.of(Requests.body(it.context, Hash[].class))))
                        .taking(Hash[].class),
                Route.of(
                                "POST /runs/{run}/files?coming_bytes",
                                Who.MEMBER,
                                Map.class,
                                "Takes files, each as a line 'HASH SIZE' and then its bytes. Sent first with no files, it refuses what is coming if that is too much",
                                SubmitRoutes::upload)
                        .taking(Route.BYTES),
                Route.of(
                                "POST /runs/{run}/fetch",
                                Who.MEMBER,
                                Route.LINES,
                                "Fetches a remote input; a line of progress at a time, the last with its tree",
                                SubmitRoutes::fetch)
                        .taking(Fetch.class),
                Route.of(
                                "POST /runs/{run}/preview",
                                Who.MEMBER,
                                Preview.class,
                                "What a submission would do",
                                it -> it.services()
                                        .runs()
                                        .preview(it.newId(), it.caller, Requests.body(it.context, Submission.class)))
                        .taking(Submission.class),
                Route.of(
                                "PUT /runs/{run}",
                                Who.MEMBER,
                                RunView.class,
                                "Submits a run. The client makes the id up, so this is safe to repeat",
                                SubmitRoutes::submit)
                        .taking(Submission.class)
                        .audited("submit run"));
    }

    private static Object upload(Call call) throws IOException {
        call.services().runs().checkRoom();
        call.services().uploads().checkRoom(call.newId(), call.caller, Requests.number(call.context, "coming_bytes"));
        call.services().uploads().receive(call.newId(), call.caller, call.context.bodyInputStream());
        return Map.of();
    }

    private static @Nullable Object fetch(Call call) throws IOException, InterruptedException {
        Services services = call.services();
        services.pools().requireGoodConfig();
        services.runs().checkRoom();
        Fetch request = Requests.body(call.context, Fetch.class);
        RunId id = call.newId();
        var asker = new Storages.Asker(
                call.caller.teams(services.config().get()), call.caller.remote(), request.environment());
        OutputStream out = call.reply(Route.LINES);
        services.fetcher()
                .fetch(
                        request,
                        asker,
                        services.uploads().lease(id),
                        services.uploads().room(id, call.caller),
                        progress -> {
                            if (progress.tree() != null) {
                                services.uploads().fetched(id, call.caller, progress.tree(), progress.bytes());
                            }
                            out.write((Json.write(progress) + "\n").getBytes(UTF_8));
                            out.flush();
                        });
        return null;
    }

    private static Object submit(Call call) throws IOException {
        call.services().runs().submit(call.newId(), call.caller, Requests.body(call.context, Submission.class));
        return call.services().runViews().view(call.record().id());
    }
}
