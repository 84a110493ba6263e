package dev.sortie.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.Need;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.Terms;
import dev.sortie.server.access.Caller;
import dev.sortie.server.access.SignIn;
import dev.sortie.server.runs.Run;
import dev.sortie.server.service.Services;
import dev.sortie.store.records.RunStore;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request, once it is known who it is from. Runs that the caller may not see do not exist for it. */
final class Call {
    final Context context;
    final Caller caller;
    /** What the audit log names as changed. */
    String target = "";

    private final Supplier<Services> services;
    private @Nullable RunRecord record;

    Call(Context context, Caller caller, Supplier<Services> services) {
        this.context = context;
        this.caller = caller;
        this.services = services;
    }

    /** Throws while the server stands by or waits for its store. */
    Services services() {
        return services.get();
    }

    /** Refuses a caller that the route is not for. */
    void require(Route.Who who) {
        Caller.OwnTask own = caller.task();
        boolean allowed = own != null
                ? (who == Route.Who.TASK_READER || who == Route.Who.TASK)
                        && own.run().text().equals(context.pathParam("run"))
                        && own.task().toString().equals(context.pathParam("task"))
                : switch (who) {
                    case ANYONE, USER -> true;
                    case MEMBER ->
                        caller.user().admin() || !caller.user().worksFor().isEmpty();
                    case RUN_READER, TASK_READER -> caller.sees(owner().team());
                    case RUN_MEMBER, TASK -> caller.worksFor(owner().team());
                    case RUN_USER ->
                        caller.worksFor(owner().team())
                                && (caller.user().admin() || owner().user().equals(caller.name()));
                    case ADMIN -> caller.user().admin();
                };
        if (!allowed) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    own != null
                            ? "a task's token reaches only that task"
                            : switch (who) {
                                case ADMIN -> "only an admin may do this";
                                case RUN_USER ->
                                    "only the member who submitted the run may do this, since it uses their secrets and folders";
                                default ->
                                    "only a member may do this, and " + caller.name() + " is "
                                            + (caller.user().teams().isEmpty() ? "in no team" : "a viewer");
                            });
        }
    }

    SignIn signIn() {
        return SignIn.of(caller, Authenticator.token(context));
    }

    RunId newId() {
        return new RunId(context.pathParam("run"));
    }

    /** Looked up once, so that {@code last} means one run throughout. */
    RunRecord record() {
        if (record == null) {
            record = services()
                    .store()
                    .runs()
                    .find(context.pathParam("run"), caller.task() == null ? caller.scope() : RunStore.Scope.ALL);
            target = record.id()
                    + Optional.ofNullable(context.queryString())
                            .map(it -> " " + it)
                            .orElse("");
        }
        return record;
    }

    Run run() {
        return services().loadedRuns().get(record());
    }

    TaskId task() {
        Need need = run().graph().find(context.pathParam("task"));
        if (need.whole()) {
            throw SortieException.badInput(
                    "'" + need + "' is a step with several tasks; name one, such as " + need + ".1");
        }
        return new TaskId(need.step(), need.task());
    }

    /** A reply that a browser saves under a name, and never shows. */
    OutputStream attach(String contentType, String name) throws IOException {
        context.header(
                "Content-Disposition",
                "attachment; filename*=UTF-8''"
                        + URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("*", "%2A"));
        return reply(contentType);
    }

    OutputStream reply(String contentType) throws IOException {
        return context.contentType(contentType).res().getOutputStream();
    }

    /** Whose a new thing is, for the team that the request names. */
    Terms terms(@Nullable String team) {
        services().pools().requireGoodConfig();
        return caller.terms(team, services().config().get());
    }

    /** A part of the path, which the audit log then names. */
    String named(String part) {
        target = context.pathParam(part);
        return target;
    }

    private Owner owner() {
        return record().terms().owner();
    }
}
