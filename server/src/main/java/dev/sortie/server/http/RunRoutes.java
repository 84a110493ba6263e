package dev.sortie.server.http;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.FailureGroup;
import dev.sortie.model.api.LogChunk;
import dev.sortie.model.api.Reason;
import dev.sortie.model.api.RunSummary;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.TaskDetail;
import dev.sortie.model.api.TaskView;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.views.Failures;
import dev.sortie.server.views.ResultsCsv;
import dev.sortie.store.Store;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The routes that show and change runs. */
final class RunRoutes {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(20);
    private static final String SELECT = "?task?state?with_metrics?sort?descending?limit";

    private RunRoutes() {}

    static List<Route> all() {
        return List.of(
                Route.of(
                        "GET /runs?limit?project?user?team?state?pool",
                        Who.USER,
                        RunSummary[].class,
                        "The runs of the caller's teams, newest first",
                        it -> it.services().runViews().list(Requests.runs(it.context), it.caller.scope())),
                Route.of(
                        "GET /runs/{run}?wait_millis",
                        Who.RUN_READER,
                        RunView.class,
                        "A run; waits up to 20 seconds for its end",
                        it -> it.services()
                                .runViews()
                                .await(
                                        it.record().id(),
                                        Duration.ofMillis(Math.min(
                                                Requests.number(it.context, "wait_millis"), LONGEST_WAIT.toMillis())))),
                Route.of(
                        "GET /runs/{run}/why?task",
                        Who.RUN_READER,
                        Reason[].class,
                        "Why its tasks are as they are",
                        it -> it.services().reasons().of(it.run(), it.record(), it.context.queryParam("task"))),
                Route.of(
                        "GET /runs/{run}/failures",
                        Who.RUN_READER,
                        FailureGroup[].class,
                        "Its failures by cause",
                        it -> Failures.of(
                                it.run(), it.services().store(), it.services().logs())),
                Route.of(
                        "GET /runs/{run}/tasks" + SELECT,
                        Who.RUN_READER,
                        Route.LINES,
                        "A task per line",
                        RunRoutes::tasks),
                Route.of(
                        "GET /runs/{run}/results.csv" + SELECT,
                        Who.RUN_READER,
                        "text/csv",
                        "The same as a table",
                        RunRoutes::results),
                Route.of(
                        "GET /runs/{run}/tasks/{task}",
                        Who.TASK_READER,
                        TaskDetail.class,
                        "A task with its attempts",
                        it -> it.services().tasks().detail(it.run(), it.task())),
                Route.of(
                        "GET /runs/{run}/tasks/{task}/log?attempt?offset",
                        Who.TASK_READER,
                        Route.BYTES,
                        "Up to 1 MB of a log. The header Sortie-Log-Complete says whether it can still grow",
                        RunRoutes::log),
                Route.of(
                        "GET /files/{hash}",
                        Who.USER,
                        Route.BYTES,
                        "A stored file of the caller's teams",
                        RunRoutes::download),
                Route.of(
                                "POST /runs/{run}/cancel?task",
                                Who.RUN_MEMBER,
                                RunView.class,
                                "Cancels a task, a step or the run",
                                it -> changing(
                                        it,
                                        () -> it.services().runs().cancel(it.record(), it.context.queryParam("task"))))
                        .audited("cancel"),
                Route.of(
                                "POST /runs/{run}/priority?priority?step",
                                Who.RUN_USER,
                                RunView.class,
                                "Changes the priority of what is queued",
                                it -> changing(
                                        it,
                                        () -> it.services()
                                                .runs()
                                                .prioritize(
                                                        it.record(),
                                                        it.context.queryParam("step"),
                                                        requireNonNullElse(it.context.queryParam("priority"), ""))))
                        .audited("change priority"),
                Route.of(
                                "POST /runs/{run}/retry",
                                Who.RUN_USER,
                                RunView.class,
                                "Runs the failed, cancelled and skipped tasks again",
                                it -> changing(
                                        it,
                                        () -> it.services()
                                                .runs()
                                                .retry(it.record().id())))
                        .audited("retry"),
                Route.of(
                                "POST /runs/{run}/delivered",
                                Who.RUN_USER,
                                RunView.class,
                                "Records that the caller has these tasks' outputs",
                                RunRoutes::delivered)
                        .taking(TaskId[].class),
                Route.of(
                                "DELETE /runs/{run}?force",
                                Who.RUN_MEMBER,
                                RunId.class,
                                "Removes an ended run",
                                RunRoutes::remove)
                        .audited("remove run"));
    }

    private static RunView changing(Call call, Runnable change) {
        change.run();
        return call.services().runViews().view(call.record().id());
    }

    private static Object remove(Call call) throws IOException {
        call.services().janitor().remove(call.record().id(), Requests.flag(call.context, "force"));
        return call.record().id();
    }

    private static @Nullable Object download(Call call) throws IOException {
        var hash = new Hash(call.context.pathParam("hash"));
        Store store = call.services().store();
        SortieException absent = SortieException.notFound("the store has no file " + hash);
        if (!call.caller.user().admin()
                && !store.grants().lacking(call.caller.holders(), List.of(hash)).isEmpty()) {
            throw absent;
        }
        try (var file = FileChannel.open(store.blobs().path(hash))) {
            call.context.res().setContentLengthLong(file.size());
            Channels.newInputStream(file).transferTo(call.reply(Route.BYTES));
        } catch (NoSuchFileException e) {
            throw absent;
        }
        return null;
    }

    private static Object delivered(Call call) throws IOException {
        // Pulling does not stand in for publishing.
        List<TaskId> tasks = Arrays.stream(Requests.body(call.context, TaskId[].class))
                .filter(it -> call.run().graph().job(it).publish() == null)
                .toList();
        RunRecord record = call.record();
        return changing(call, () -> {
            call.services().store().deliveries().delivered(record.id(), tasks, List.of());
            if (record.state() != RunState.RUNNING
                    && call.services().deliverer().problem(record.id()).isPresent()) {
                call.services().store().deliveries().markTableDelivered(record);
            }
        });
    }

    private static @Nullable Object results(Call call) throws IOException {
        Disk.Content table = ResultsCsv.of(
                call.run(), Requests.query(call.context), call.services().tasks());
        table.writeTo(call.reply("text/csv; charset=utf-8"));
        return null;
    }

    private static @Nullable Object tasks(Call call) throws IOException {
        Consumer<Consumer<TaskView>> tasks = call.services().tasks().select(call.run(), Requests.query(call.context));
        var out = new BufferedOutputStream(call.reply(Route.LINES), 1 << 16);
        tasks.accept(task -> {
            try {
                out.write(Json.bytes(task));
                out.write('\n');
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        out.flush();
        return null;
    }

    private static @Nullable Object log(Call call) throws IOException {
        LogChunk chunk = call.services()
                .logs()
                .read(
                        call.run(),
                        call.task(),
                        Requests.smallNumber(call.context, "attempt"),
                        Requests.number(call.context, "offset"));
        call.context
                .header(LogChunk.ATTEMPT_HEADER, Integer.toString(chunk.attempt()))
                .header(LogChunk.COMPLETE_HEADER, Boolean.toString(chunk.complete()))
                .header(LogChunk.LAST_HEADER, Boolean.toString(chunk.last()))
                .contentType(Route.BYTES)
                .result(chunk.bytes());
        return null;
    }
}
