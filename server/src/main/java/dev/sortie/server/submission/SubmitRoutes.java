package dev.sortie.server.submission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.api.ApiError;
import dev.sortie.model.api.CloneRequest;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.api.LaunchRequest;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.Submission;
import dev.sortie.model.api.Unchanged;
import dev.sortie.server.config.LiveConfig;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.runs.RunViews;
import dev.sortie.server.storage.TransferMeter;
import dev.sortie.server.uploads.RoomCheck;
import dev.sortie.server.uploads.Uploads;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The routes by which files and runs come in. */
public final class SubmitRoutes {
    private static final long REPORT_MILLIS = 500;

    /** What they need of the server. */
    public interface Parts {
        Uploads uploads();

        Admission admission();

        RoomCheck room();

        TreeLauncher launcher();

        RunViews runViews();

        LiveConfig config();

        Submissions submissions();
    }

    private final Supplier<? extends Parts> parts;

    public SubmitRoutes(Supplier<? extends Parts> parts) {
        this.parts = parts;
    }

    public List<Route> all() {
        return List.of(
                Route.of(
                                "POST /runs/{run}/files/missing",
                                Who.MEMBER,
                                Hash[].class,
                                "Of a list of hashes, those that have to be uploaded",
                                it -> parts.get()
                                        .uploads()
                                        .missing(
                                                it.newId(),
                                                it.principal(),
                                                List.of(Requests.body(it.context, Hash[].class))))
                        .taking(Hash[].class),
                Route.of(
                                "POST /runs/{run}/files?coming_bytes",
                                Who.MEMBER,
                                Map.class,
                                "Takes files, each as a line 'HASH SIZE' and then its bytes. Sent first with no files, it refuses what is coming if that is too much. Gives the bytes that have arrived of files that were cut off, by hash; the rest of one follows a line 'HASH SIZE OFFSET'",
                                this::upload)
                        .taking(Route.BYTES),
                Route.of(
                                "POST /runs/{run}/file?size",
                                Who.MEMBER,
                                Hash.class,
                                "Takes one file of this size, and gives its hash",
                                this::uploadUnhashed)
                        .taking(Route.BYTES),
                Route.of(
                                "POST /runs/{run}/fetch",
                                Who.MEMBER,
                                Route.LINES,
                                "Fetches a remote input; a line of progress at a time, the last with its tree",
                                this::fetch)
                        .taking(Fetch.class),
                Route.of(
                                "POST /runs/{run}/preview",
                                Who.MEMBER,
                                Preview.class,
                                "What a submission would do",
                                it -> parts.get()
                                        .admission()
                                        .preview(
                                                it.newId(),
                                                it.principal(),
                                                Requests.body(it.context, Submission.class)))
                        .taking(Submission.class),
                Route.of(
                        "GET /runs/{run}/unchanged",
                        Who.RUN_READER,
                        Unchanged.class,
                        "How many of its tasks would have taken an earlier result, had that been asked for",
                        it -> parts.get().admission().unchanged(it.run(), it.record())),
                Route.of(
                                "PUT /runs/{run}",
                                Who.MEMBER,
                                RunView.class,
                                "Submits a run. The client makes the id up, so this is safe to repeat",
                                this::submit)
                        .taking(Submission.class)
                        .audited("submit run"),
                Route.of(
                                "POST /runs/{run}/archive?name",
                                Who.MEMBER,
                                Hash.class,
                                "Takes an experiment's folder as a zip or tar archive, or a lone .yaml file, and gives its tree",
                                it -> {
                                    parts.get().room().require();
                                    return parts.get()
                                            .launcher()
                                            .receive(
                                                    it.newId(),
                                                    it.principal(),
                                                    requireNonNullElse(it.context.queryParam("name"), ""),
                                                    it.context.bodyInputStream());
                                })
                        .taking(Route.BYTES),
                Route.of(
                                "POST /runs/{run}/form",
                                Who.MEMBER,
                                LaunchRequest.Form.class,
                                "The parameters of the experiment in a tree",
                                it -> parts.get()
                                        .launcher()
                                        .form(
                                                it.newId(),
                                                it.principal(),
                                                Requests.body(it.context, LaunchRequest.class)))
                        .taking(LaunchRequest.class),
                Route.of(
                                "POST /runs/{run}/launch",
                                Who.MEMBER,
                                RunView.class,
                                "Reads the experiment in a tree, and submits it",
                                it -> {
                                    parts.get()
                                            .launcher()
                                            .launch(
                                                    it.newId(),
                                                    it.principal(),
                                                    Requests.body(it.context, LaunchRequest.class));
                                    return parts.get()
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
                                this::repeat)
                        .taking(CloneRequest.class)
                        .audited("clone run"));
    }

    private Object upload(Call call) throws IOException {
        parts.get().config().requireGood();
        parts.get().room().require();
        parts.get().uploads().checkRoom(call.newId(), call.principal(), Requests.number(call.context, "coming_bytes"));
        parts.get().uploads().receive(call.newId(), call.principal(), call.context.bodyInputStream());
        return parts.get().uploads().partial(call.principal());
    }

    private Object uploadUnhashed(Call call) throws IOException {
        parts.get().config().requireGood();
        parts.get().room().require();
        return parts.get()
                .uploads()
                .receiveUnhashed(
                        call.newId(),
                        call.principal(),
                        call.context.bodyInputStream(),
                        Requests.number(call.context, "size"));
    }

    private @Nullable Object fetch(Call call) throws IOException, InterruptedException {

        parts.get().config().requireGood();
        parts.get().room().require();
        Fetch request = Requests.body(call.context, Fetch.class);
        RunId id = call.newId();
        var meter = new TransferMeter(parts.get().uploads().room(id, call.principal()));
        var work = new FutureTask<Fetch.Progress>(
                () -> parts.get().submissions().fetch(id, call.principal(), request, meter));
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

    private Fetch.Progress progress(Future<Fetch.Progress> work, TransferMeter meter) throws InterruptedException {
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
                            ? ApiError.of(known)
                            : new ApiError(SortieException.Code.UNAVAILABLE, Disk.describe(cause, "the file store")));
        }
    }

    private Object repeat(Call call) throws IOException {
        CloneRequest how = Requests.body(call.context, CloneRequest.class);
        parts.get().submissions().repeat(call.run(), call.principal(), how);
        call.target += " as " + how.id();
        return parts.get().runViews().view(how.id());
    }

    private Object submit(Call call) throws IOException {
        parts.get().admission().submit(call.newId(), call.principal(), Requests.body(call.context, Submission.class));
        return parts.get().runViews().view(call.record().id());
    }
}
