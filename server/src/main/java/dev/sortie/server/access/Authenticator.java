package dev.sortie.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.Pass;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.principal.Principal;
import io.javalin.http.Context;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Tells who a request is from. */
public final class Authenticator {

    private static final int TICKET_MINUTES = 3;
    private static final int BURST_SECONDS = 5;
    private static final int MOST_TICKETS = 10_000;
    private static final int REFUSALS_PER_SECOND = 2;

    /** What it needs of the server. */
    public interface Parts extends Call.Parts {
        Sessions sessions();

        Accounts accounts();
    }

    /** {@code request} is a method, a path and a query. */
    private record Ticket(String request, String token, long at) {
        boolean expired() {
            return System.nanoTime() - at > TimeUnit.MINUTES.toNanos(TICKET_MINUTES);
        }
    }

    private final Map<String, Ticket> tickets = new HashMap<>();
    private final byte[] ownersToken;
    private final Supplier<ServerConfig> config;
    private final Supplier<? extends Parts> parts;
    private final RateLimiter rates = new RateLimiter();

    public Authenticator(String ownersToken, Supplier<ServerConfig> config, Supplier<? extends Parts> parts) {
        this.ownersToken = ownersToken.getBytes(UTF_8);
        this.config = config;
        this.parts = parts;
    }

    /** A ticket stands in for a token in one request that a browser can give no header, or before it has a token. */
    public synchronized Pass ticket(Call call) {
        tickets.values().removeIf(Ticket::expired);
        if (tickets.size() >= MOST_TICKETS) {
            throw new SortieException(SortieException.Code.TOO_MANY_REQUESTS, "too many tickets are unused; slow down");
        }
        var pass = new Pass(Secret.random().reveal());
        tickets.put(pass.secret(), new Ticket(Requests.required(call.context, "for"), call.token, System.nanoTime()));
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
    public void checkOrigin(Context context) {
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

    public Call admit(Context context) {
        String ticket = context.queryParam("ticket");
        String token = ticket != null
                ? redeem(context, ticket)
                : requireNonNullElse(context.header("Authorization"), "").replaceFirst("(?i)^Bearer +", "");
        return admit(context, token);
    }

    /** For an API that carries the token in a way of its own. */
    public Call admit(Context context, String token) {
        return new Call(context, identify(context, token), token, parts);
    }

    private Principal identify(Context context, String token) {
        if (MessageDigest.isEqual(ownersToken, token.getBytes(UTF_8))) {
            return Principal.owner();
        }
        Principal principal = token.startsWith(Sessions.START)
                ? parts.get().sessions().holderOf(token).orElse(null)
                : token.isEmpty() || (!config.get().auth() && !token.startsWith("task_"))
                        ? null
                        : parts.get().accounts().holderOf(token).orElse(null);
        if (Principal.owner().equals(principal)) {
            return Principal.owner();
        }
        if (!config.get().auth() && principal == null) {
            throw new SortieException(
                    SortieException.Code.UNAUTHORIZED,
                    "this needs the header 'Authorization: Bearer TOKEN', with the token in server.json");
        }
        if (principal == null) {
            rates.spend(List.of(context.ip()), REFUSALS_PER_SECOND, config.get().requestsPerSecond());
            throw new SortieException(
                    SortieException.Code.UNAUTHORIZED,
                    "the token is missing, wrong or revoked; get one from an admin, then run 'sortie login URL'");
        }
        rates.spend(
                principal instanceof Principal.RunningTask ? principal : principal.name(),
                config.get().requestsPerSecond(),
                (double) BURST_SECONDS * config.get().requestsPerSecond());
        return principal;
    }
}
