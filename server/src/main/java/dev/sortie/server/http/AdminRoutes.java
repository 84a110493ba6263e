package dev.sortie.server.http;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.AuditEntry;
import dev.sortie.model.api.Check;
import dev.sortie.model.api.NodeChange;
import dev.sortie.model.api.NodeUse;
import dev.sortie.model.api.PoolView;
import dev.sortie.model.api.Reclaimed;
import dev.sortie.model.api.ShareView;
import dev.sortie.model.api.Token;
import dev.sortie.model.api.UsageRow;
import dev.sortie.model.api.User;
import dev.sortie.server.http.Route.Who;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/** The routes for users, tokens, use and upkeep. */
final class AdminRoutes {
    private static final int AUDIT_ENTRIES = 100;

    private AdminRoutes() {}

    static List<Route> all() {
        return List.of(
                Route.of("GET /me", Who.USER, User.class, "The caller", it -> it.caller.user()),
                Route.of(
                        "GET /pools?quick",
                        Who.USER,
                        PoolView[].class,
                        "Capacity and use. Of other teams' tasks only the team is named. With quick, hosts are not waited for",
                        it -> it.services().pools().views(it.caller, Requests.flag(it.context, "quick"))),
                Route.of(
                        "GET /nodes",
                        Who.USER,
                        NodeUse[].class,
                        "What was last measured on each node, and what admins have changed",
                        it -> it.services().pools().use()),
                Route.of(
                        "GET /shares",
                        Who.USER,
                        ShareView[].class,
                        "Each team's use against its share",
                        it -> it.services()
                                .loop()
                                .read((scheduler, now) -> scheduler.explainer().shares(now))),
                Route.of(
                                "PUT /pools/{pool}/nodes/{node}",
                                Who.ADMIN,
                                NodeChange.class,
                                "Drains a node or changes its capacity, in place of any earlier change",
                                AdminRoutes::changeNode)
                        .taking(NodeChange.class)
                        .audited("change node"),
                Route.of(
                        "POST /pools/{pool}/check",
                        Who.ADMIN,
                        Check[].class,
                        "Tests a pool's hosts",
                        it -> it.services().pools().check(it.context.pathParam("pool"))),
                Route.of(
                        "GET /usage?since?until",
                        Who.USER,
                        UsageRow[].class,
                        "GPU and CPU hours of the caller's teams, by user and pool",
                        AdminRoutes::usage),
                Route.of(
                                "POST /gc?older_than_seconds",
                                Who.ADMIN,
                                Reclaimed.class,
                                "Frees what no run needs",
                                AdminRoutes::collect)
                        .audited("gc"),
                Route.of(
                        "GET /users",
                        Who.ADMIN,
                        User[].class,
                        "All users",
                        it -> it.services().store().accounts().users()),
                Route.of(
                                "PUT /users/{user}",
                                Who.ADMIN,
                                User.class,
                                "Adds a user, or replaces their roles",
                                AdminRoutes::putUser)
                        .taking(User.class)
                        .audited("set user")
                        .withdrawing(),
                Route.of(
                                "DELETE /users/{user}",
                                Who.ADMIN,
                                User.class,
                                "Removes a user with their tokens",
                                AdminRoutes::removeUser)
                        .audited("remove user")
                        .withdrawing(),
                Route.of(
                                "POST /users/{user}/tokens?label",
                                Who.ADMIN,
                                Token.class,
                                "Makes a token. Only this reply holds its secret",
                                it -> named(
                                        it,
                                        it.services()
                                                .accounts()
                                                .newToken(
                                                        it.context.pathParam("user"),
                                                        requireNonNullElse(it.context.queryParam("label"), ""))))
                        .audited("create token"),
                Route.of(
                        "GET /tokens",
                        Who.ADMIN,
                        Token[].class,
                        "All tokens",
                        it -> it.services().store().accounts().tokens()),
                Route.of(
                                "DELETE /tokens/{token}",
                                Who.ADMIN,
                                Token.class,
                                "Revokes a token by its id",
                                it -> named(it, it.services().accounts().revoke(it.context.pathParam("token"))))
                        .audited("revoke token")
                        .withdrawing(),
                Route.of(
                        "GET /audit?limit",
                        Who.ADMIN,
                        AuditEntry[].class,
                        "The latest changes, newest first",
                        it -> it.services()
                                .store()
                                .accounts()
                                .audit(
                                        it.context.queryParam("limit") == null
                                                ? AUDIT_ENTRIES
                                                : Requests.smallNumber(it.context, "limit"))));
    }

    private static Object changeNode(Call call) throws IOException {
        NodeChange change = Requests.body(call.context, NodeChange.class);
        call.services().pools().change(call.context.pathParam("pool"), call.context.pathParam("node"), change);
        call.target = call.context.pathParam("pool") + "/" + call.context.pathParam("node") + ": " + Json.write(change);
        return change;
    }

    private static Object usage(Call call) {
        long since = Requests.millis(call.context, "since").orElse(0L);
        long until = Requests.millis(call.context, "until").orElse(Long.MAX_VALUE);
        return call.services().store().usage().totals(since, until).stream()
                .filter(it -> call.caller.sees(it.team()))
                .toList();
    }

    private static Object collect(Call call) throws IOException {
        Reclaimed freed = call.services()
                .collector()
                .collect(
                        call.context.queryParam("older_than_seconds") == null
                                ? null
                                : Duration.ofSeconds(Requests.smallNumber(call.context, "older_than_seconds")));
        call.target = freed.runs().stream().map(RunId::text).collect(Collectors.joining(" "));
        return freed;
    }

    private static Object putUser(Call call) throws IOException {
        User user = Requests.body(call.context, User.class);
        if (!user.name().equals(call.context.pathParam("user"))) {
            throw SortieException.badInput("the path and the body name different users");
        }
        call.services().pools().requireGoodConfig();
        call.target = user.name() + ": " + user.describe();
        return call.services().accounts().put(user);
    }

    private static Object removeUser(Call call) {
        User user = call.services().accounts().user(call.context.pathParam("user"));
        call.services().store().accounts().remove(user.name());
        call.target = user.name();
        return user;
    }

    private static Token named(Call call, Token token) {
        call.target = token.toString();
        return token;
    }
}
