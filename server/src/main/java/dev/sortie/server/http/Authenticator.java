package dev.sortie.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.Pass;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.server.access.Caller;
import dev.sortie.server.access.Sessions;
import dev.sortie.server.service.Services;
import io.javalin.http.Context;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Tells who a request is from. */
final class Authenticator {
    private static final String TOKEN = "token";
    private static final int TICKET_MINUTES = 3;
    private static final int BURST_SECONDS = 5;
    private static final int MOST_TICKETS = 10_000;
    private static final int REFUSALS_PER_SECOND = 2;

    /** {@code request} is a method, a path and a query. */
    private record Ticket(String request, String token, long at) {
        boolean expired() {
            return System.nanoTime() - at > TimeUnit.MINUTES.toNanos(TICKET_MINUTES);
        }
    }

    private final Map<String, Ticket> tickets = new HashMap<>();
    private final byte[] ownersToken;
    private final Supplier<ServerConfig> config;
    private final Supplier<Services> services;
    private final RateLimiter rates = new RateLimiter();

    Authenticator(String ownersToken, Supplier<ServerConfig> config, Supplier<Services> services) {
        this.ownersToken = ownersToken.getBytes(UTF_8);
        this.config = config;
        this.services = services;
    }

    /** The token that a request was let in with. */
    static String token(Context context) {
        return requireNonNull(context.attribute(TOKEN));
    }

    /** A ticket stands in for a token in one request that a browser can give no header, or before it has a token. */
    synchronized Pass ticket(Context context) {
        tickets.values().removeIf(Ticket::expired);
        if (tickets.size() >= MOST_TICKETS) {
            throw new SortieException(SortieException.Code.TOO_MANY_REQUESTS, "too many tickets are unused; slow down");
        }
        var pass = new Pass(Secret.random().reveal());
        tickets.put(pass.secret(), new Ticket(Requests.required(context, "for"), token(context), System.nanoTime()));
        return pass;
    }

    private synchronized String redeem(Context context, String secret) {
        Ticket ticket = tickets.remove(secret);
        String query = requireNonNullElse(context.queryString(), "").replaceFirst("&?ticket=\\w*$", "");
        if (ticket == null
                || ticket.expired()
                || !ticket.request()
                        .equals(context.method() + " " + context.path() + (query.isEmpty() ? "" : "?" + query))) {
            throw new SortieException(
                    SortieException.Code.UNAUTHORIZED, "this link has been used, or is too old; run 'sortie ui' again");
        }
        return ticket.token();
    }

    /**
     * Refuses what a page of another origin sends, and on a server without users, whatever reaches it under a name that
     * is not the loopback's. No cookie lets anyone in, so these are second lines of defence.
     */
    void checkOrigin(Context context) {
        String host = requireNonNullElse(context.header("Host"), "localhost");
        String origin = context.header("Origin");
        boolean foreign = origin != null
                && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(host)
                && !(config.get().url() + "/").startsWith(origin + "/");
        if (foreign || (!config.get().auth() && !Address.isLoopback(host.replaceFirst(":\\d+$", "")))) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    foreign
                            ? "pages of other origins may not use this server"
                            : "this server answers only as localhost or 127.0.0.1");
        }
    }

    Caller identify(Context context) {
        String ticket = context.queryParam("ticket");
        String token = ticket != null
                ? redeem(context, ticket)
                : requireNonNullElse(context.header("Authorization"), "").replaceFirst("(?i)^Bearer +", "");
        return identify(context, token);
    }

    Caller identify(Context context, String token) {
        context.attribute(TOKEN, token);
        if (MessageDigest.isEqual(ownersToken, token.getBytes(UTF_8))) {
            return Caller.OWNER;
        }
        Caller caller = token.startsWith(Sessions.START)
                ? services.get().sessions().holderOf(token).orElse(null)
                : token.isEmpty() || (!config.get().auth() && !token.startsWith("task_"))
                        ? null
                        : services.get().accounts().holderOf(token).orElse(null);
        if (Caller.OWNER.equals(caller)) {
            return Caller.OWNER;
        }
        if (!config.get().auth() && caller == null) {
            throw new SortieException(
                    SortieException.Code.UNAUTHORIZED,
                    "this needs the header 'Authorization: Bearer TOKEN', with the token in server.json");
        }
        if (caller == null) {
            rates.spend(List.of(context.ip()), REFUSALS_PER_SECOND, config.get().requestsPerSecond());
            throw new SortieException(
                    SortieException.Code.UNAUTHORIZED,
                    "the token is missing, wrong or revoked; get one from an admin, then run 'sortie login URL'");
        }
        rates.spend(
                requireNonNullElse(caller.task(), caller.name()),
                config.get().requestsPerSecond(),
                (double) BURST_SECONDS * config.get().requestsPerSecond());
        return caller;
    }
}
