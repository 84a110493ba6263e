package dev.sortie.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.api.ApiError;
import dev.sortie.model.api.CloneRequest;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.api.LaunchRequest;
import dev.sortie.model.api.NmtLaunch;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.Submission;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.nmtwizard.NmtLauncher;
import dev.sortie.server.remote.TransferMeter;
import dev.sortie.server.service.Services;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The routes by which files and runs come in. */
final class SubmitRoutes {
    private static final long REPORT_MILLIS = 500;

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
                                        .admission()
                                        .preview(it.newId(), it.caller, Requests.body(it.context, Submission.class)))
                        .taking(Submission.class),
                Route.of(
                                "PUT /runs/{run}",
                                Who.MEMBER,
                                RunView.class,
                                "Submits a run. The client makes the id up, so this is safe to repeat",
                                SubmitRoutes::submit)
                        .taking(Submission.class)
                        .audited("submit run"),
                Route.of(
                                "POST /runs/{run}/archive?name",
                                Who.MEMBER,
                                Hash.class,
                                "Takes an experiment's folder as a zip or tar archive, or a lone .yaml file, and gives its tree",
                                it -> {
                                    it.services().admission().checkRoom();
                                    return it.services()
                                            .launcher()
                                            .receive(
                                                    it.newId(),
                                                    it.caller,
                                                    requireNonNullElse(it.context.queryParam("name"), ""),
                                                    it.context.bodyInputStream());
                                })
                        .taking(Route.BYTES),
                Route.of(
                                "POST /runs/{run}/nmt-wizard",
                                Who.MEMBER,
                                NmtLaunch.Launched.class,
                                "Submits one of nmt-wizard's launches",
                                it -> {
                                    NmtLaunch request = Requests.body(it.context, NmtLaunch.class);
                                    return NmtLauncher.launch(
                                            it.services(),
                                            it.caller,
                                            new RunId(it.named("run")),
                                            request,
                                            request.attachments() == null
                                                    ? Tree.EMPTY
                                                    : it.services().uploads().take(request.attachments(), it.caller));
                                })
                        .taking(NmtLaunch.class)
                        .audited("submit run"),
                Route.of(
                                "POST /runs/{run}/form",
                                Who.MEMBER,
                                LaunchRequest.Form.class,
                                "The parameters of the experiment in a tree",
                                it -> it.services()
                                        .launcher()
                                        .form(it.newId(), it.caller, Requests.body(it.context, LaunchRequest.class)))
                        .taking(LaunchRequest.class),
                Route.of(
                                "POST /runs/{run}/launch",
                                Who.MEMBER,
                                RunView.class,
                                "Reads the experiment in a tree, and submits it",
                                it -> {
                                    it.services()
                                            .launcher()
                                            .launch(
                                                    it.newId(),
                                                    it.caller,
                                                    Requests.body(it.context, LaunchRequest.class));
                                    return it.services()
                                            .runViews()
                                            .view(it.record().id());
                                })
                        .taking(LaunchRequest.class)
                        .audited("submit run"),
                Route.of(
                                "POST /runs/{run}/clone",
                                Who.RUN_MEMBER,
                                RunView.class,
                                "Repeats a run from its snapshot",
                                SubmitRoutes::repeat)
                        .taking(CloneRequest.class)
                        .audited("clone run"));
    }

    private static Object upload(Call call) throws IOException {
        call.services().pools().requireGoodConfig();
        call.services().admission().checkRoom();
        call.services().uploads().checkRoom(call.newId(), call.caller, Requests.number(call.context, "coming_bytes"));
        call.services().uploads().receive(call.newId(), call.caller, call.context.bodyInputStream());
        return Map.of();
    }

    private static @Nullable Object fetch(Call call) throws IOException, InterruptedException {
        Services services = call.services();
        services.pools().requireGoodConfig();
        services.admission().checkRoom();
        Fetch request = Requests.body(call.context, Fetch.class);
        RunId id = call.newId();
        var meter = new TransferMeter(services.uploads().room(id, call.caller));
        var work = new FutureTask<Fetch.Progress>(() -> services.submissions().fetch(id, call.caller, request, meter));
        Threads.named("fetch").newThread(work).start();
        OutputStream out = call.reply(Route.LINES);
        try {
            for (boolean last = false; !last; out.flush()) {
                Fetch.Progress line = progress(work, meter);
                out.write((Json.write(line) + "\n").getBytes(UTF_8));
                last = line.tree() != null || line.error() != null;
            }
        } finally {
            // A line that can't be sent ends the fetching.
            work.cancel(true);
        }
        return null;
    }

    private static Fetch.Progress progress(Future<Fetch.Progress> work, TransferMeter meter)
            throws InterruptedException {
        try {
            return work.get(REPORT_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            return new Fetch.Progress(meter.bytes(), meter.total(), null, null, null);
        } catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            return new Fetch.Progress(
                    meter.bytes(),
                    meter.total(),
                    null,
                    null,
                    cause instanceof SortieException known
                            ? new ApiError(known.code(), known.getMessage())
                            : new ApiError(SortieException.Code.UNAVAILABLE, Disk.describe(cause, "the file store")));
        }
    }

    private static Object repeat(Call call) throws IOException {
        CloneRequest how = Requests.body(call.context, CloneRequest.class);
        call.services().submissions().repeat(call.run(), call.caller, how);
        call.target += " as " + how.id();
        return call.services().runViews().view(how.id());
    }

    private static Object submit(Call call) throws IOException {
        call.services().admission().submit(call.newId(), call.caller, Requests.body(call.context, Submission.class));
        return call.services().runViews().view(call.record().id());
    }
}
