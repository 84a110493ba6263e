package dev.sortie.server.http;

import static dev.sortie.server.http.Requests.reply;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.api.LogChunk;
import dev.sortie.model.api.ServerStatus;
import dev.sortie.model.api.Submission;
import dev.sortie.model.api.TaskView;
import dev.sortie.model.plan.Need;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.server.runs.Run;
import dev.sortie.server.service.Services;
import dev.sortie.server.views.Failures;
import dev.sortie.server.views.ResultsCsv;
import dev.sortie.store.BlobStore;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The routes under {@code /api/v1}; {@code docs/api.md} describes them. */
final class Routes {
    private static final String API = "/api/v1";
    private static final String RUN = API + "/runs/{run}";
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(20);

    private final Supplier<Services> services;
    private final Supplier<ServerStatus> status;
    private final Runnable stop;

    Routes(Supplier<Services> services, Supplier<ServerStatus> status, Runnable stop) {
        this.services = services;
        this.status = status;
        this.stop = stop;
    }

    void addTo(RoutesConfig routes) {
        routes.get(API + "/server", it -> reply(it, status.get()));
        routes.post(API + "/server/stop", this::stop);
        routes.get(API + "/pools", this::pools);
        routes.post(
                API + "/pools/{pool}/check", it -> reply(it, services().pools().check(it.pathParam("pool"))));
        routes.post(API + "/gc", this::collect);
        routes.get(API + "/files/{hash}", this::download);
        routes.get(API + "/runs", it -> reply(it, services().runViews().list(Requests.smallNumber(it, "limit"))));

        routes.post(
                RUN + "/files/missing",
                it -> reply(it, services().uploads().missing(newId(it), List.of(Requests.body(it, Hash[].class)))));
        routes.post(RUN + "/files", this::upload);
        routes.post(RUN + "/fetch", this::fetch);
        routes.post(
                RUN + "/preview",
                it -> reply(it, services().runs().preview(newId(it), Requests.body(it, Submission.class))));
        routes.put(RUN, this::submit);

        routes.get(RUN, this::show);
        routes.delete(RUN, this::remove);
        routes.post(
                RUN + "/cancel", it -> changing(it, record -> services().runs().cancel(record, it.queryParam("task"))));
        routes.post(
                RUN + "/retry", it -> changing(it, record -> services().runs().retry(record.id())));
        routes.post(RUN + "/delivered", this::delivered);
        routes.get(RUN + "/why", it -> reply(it, services().reasons().of(run(it), record(it), it.queryParam("task"))));
        routes.get(
                RUN + "/failures",
                it -> reply(
                        it, Failures.of(run(it), services().store(), services().logs())));
        routes.get(RUN + "/results.csv", this::results);
        routes.get(RUN + "/tasks", this::tasks);
        routes.get(RUN + "/tasks/{task}", it -> reply(it, services().tasks().detail(run(it), task(it))));
        routes.get(RUN + "/tasks/{task}/log", this::log);
    }

    /** Throws while the server stands by or waits for its store. */
    private Services services() {
        return services.get();
    }

    private void stop(Context context) throws IOException {
        context.contentType("application/json");
        byte[] body = Json.bytes(status.get());
        context.res().setContentLength(body.length);
        context.res().getOutputStream().write(body);
        context.res().flushBuffer();
        stop.run();
    }

    private void pools(Context context) {
        reply(context, services().pools().views());
    }

    private void collect(Context context) throws IOException {
        Duration age = context.queryParam("older_than_seconds") == null
                ? null
                : Duration.ofSeconds(Requests.smallNumber(context, "older_than_seconds"));
        reply(context, services().janitor().collect(age));
    }

    private void download(Context context) throws IOException {
        var hash = new Hash(context.pathParam("hash"));
        try (var file = FileChannel.open(services().store().blobs().path(hash))) {
            context.contentType("application/octet-stream").res().setContentLengthLong(file.size());
            Channels.newInputStream(file).transferTo(context.res().getOutputStream());
        } catch (NoSuchFileException e) {
            throw SortieException.notFound("the store has no file " + hash);
        }
    }

    private void upload(Context context) throws IOException {
        services().runs().checkRoom();
        services().uploads().receive(newId(context), context.bodyInputStream());
        reply(context, Map.of());
    }

    private void fetch(Context context) throws IOException, InterruptedException {
        services().pools().requireGoodConfig();
        services().runs().checkRoom();
        Fetch request = Requests.body(context, Fetch.class);
        BlobStore.Lease lease = services().uploads().lease(newId(context));
        OutputStream out = context.contentType("application/x-ndjson").res().getOutputStream();
        services().fetcher().fetch(request, lease, progress -> {
            out.write((Json.write(progress) + "\n").getBytes(UTF_8));
            out.flush();
        });
    }

    private void submit(Context context) throws IOException {
        services().runs().submit(newId(context), Requests.body(context, Submission.class));
        reply(context, services().runViews().view(newId(context)));
    }

    private void show(Context context) throws InterruptedException {
        long millis = Math.min(Requests.number(context, "wait_millis"), LONGEST_WAIT.toMillis());
        reply(context, services().runViews().await(record(context).id(), Duration.ofMillis(millis)));
    }

    private void remove(Context context) throws IOException {
        RunId id = record(context).id();
        services().janitor().remove(id, Requests.flag(context, "force"));
        reply(context, id);
    }

    private void changing(Context context, Consumer<RunRecord> change) {
        RunRecord record = record(context);
        change.accept(record);
        reply(context, services().runViews().view(record.id()));
    }

    private void delivered(Context context) throws IOException {
        // Pulling does not stand in for publishing.
        List<TaskId> tasks = Arrays.stream(Requests.body(context, TaskId[].class))
                .filter(it -> run(context).graph().job(it).publish() == null)
                .toList();
        changing(context, record -> {
            services().store().deliveries().delivered(record.id(), tasks, List.of());
            if (record.state() != RunState.RUNNING
                    && services().deliverer().problem(record.id()).isPresent()) {
                services().store().deliveries().markTableDelivered(record);
            }
        });
    }

    private void results(Context context) throws IOException {
        Disk.Content table =
                ResultsCsv.of(run(context), Requests.query(context), services().tasks());
        table.writeTo(context.contentType("text/csv; charset=utf-8").res().getOutputStream());
    }

    private void tasks(Context context) throws IOException {
        Consumer<Consumer<TaskView>> tasks = services().tasks().select(run(context), Requests.query(context));
        var out = new BufferedOutputStream(
                context.contentType("application/x-ndjson").res().getOutputStream(), 1 << 16);
        tasks.accept(task -> {
            try {
                out.write(Json.bytes(task));
                out.write('\n');
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        out.flush();
    }

    private void log(Context context) throws IOException {
        LogChunk chunk = services()
                .logs()
                .read(
                        run(context),
                        task(context),
                        Requests.smallNumber(context, "attempt"),
                        Requests.number(context, "offset"));
        context.header(LogChunk.ATTEMPT_HEADER, Integer.toString(chunk.attempt()))
                .header(LogChunk.COMPLETE_HEADER, Boolean.toString(chunk.complete()))
                .header(LogChunk.LAST_HEADER, Boolean.toString(chunk.last()))
                .contentType("application/octet-stream")
                .result(chunk.bytes());
    }

    private static RunId newId(Context context) {
        return new RunId(context.pathParam("run"));
    }

    /** Looked up once per request, so that {@code last} means one run throughout. */
    private RunRecord record(Context context) {
        return requireNonNull(context.attributeOrCompute(
                "run", it -> services().store().runs().find(it.pathParam("run"))));
    }

    private Run run(Context context) {
        return services().catalog().get(record(context));
    }

    private TaskId task(Context context) {
        Need need = run(context).graph().find(context.pathParam("task"));
        if (need.whole()) {
            throw SortieException.badInput(
                    "'" + need + "' is a step with several tasks; name one, such as " + need + ".1");
        }
        return new TaskId(need.step(), need.task());
    }
}
