package dev.sortie.server.http;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.api.FailureGroup;
import dev.sortie.model.api.Reason;
import dev.sortie.model.api.Removed;
import dev.sortie.model.api.RunSummary;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.Timeline;
import dev.sortie.model.api.Unchanged;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.views.Failures;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The routes that show and change runs. */
final class RunRoutes {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(20);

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
                        "GET /runs/{run}?wait_seconds",
                        Who.RUN_READER,
                        RunView.class,
                        "A run; waits up to 20 seconds for its end",
                        it -> it.services()
                                .runViews()
                                .await(
                                        it.record().id(),
                                        Collections.min(
                                                List.of(Requests.seconds(it.context, "wait_seconds"), LONGEST_WAIT)))),
                Route.of(
                        "GET /runs/{run}/why?task",
                        Who.RUN_READER,
                        Reason[].class,
                        "Why its tasks are as they are",
                        it -> it.services().reasons().of(it.run(), it.record(), it.context.queryParam("task"))),
                Route.of(
                        "GET /runs/{run}/unchanged",
                        Who.RUN_READER,
                        Unchanged.class,
                        "How many of its tasks would have taken an earlier result, had that been asked for",
                        it -> it.services().admission().unchanged(it.run(), it.record())),
                Route.of(
                        "GET /runs/{run}/timeline",
                        Who.RUN_READER,
                        Timeline.class,
                        "When and where its attempts ran",
                        it -> it.services().timelines().of(it.run(), it.record())),
                Route.of(
                        "GET /runs/{run}/failures",
                        Who.RUN_READER,
                        FailureGroup[].class,
                        "Its failures by cause",
                        it -> Failures.of(
                                it.run(), it.services().store(), it.services().logs())),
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
                        "POST /runs/{run}/tasks/{task}/beat?seconds",
                        Who.TASK,
                        Map.class,
                        "Says that a task lives, and if given, within how many seconds it will again",
                        it -> {
                            it.services()
                                    .heartbeats()
                                    .beat(
                                            it.run(),
                                            it.task(),
                                            it.context.queryParam("seconds") == null
                                                    ? null
                                                    : Requests.number(it.context, "seconds"));
                            return Map.of();
                        }),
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
                                "DELETE /runs/{run}?force",
                                Who.RUN_MEMBER,
                                Removed.class,
                                "Removes an ended run",
                                RunRoutes::remove)
                        .audited("remove run"));
    }

    private static RunView changing(Call call, Runnable change) {
        change.run();
        return call.services().runViews().view(call.record().id());
    }

    private static Object remove(Call call) throws IOException {
        call.services().collector().remove(call.record().id(), Requests.flag(call.context, "force"));
        return new Removed(List.of(call.record().id()));
    }
}
