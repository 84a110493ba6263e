package dev.sortie.client;

import dev.sortie.client.HttpTransport.Route;
import dev.sortie.model.api.AuditEntry;
import dev.sortie.model.api.NodeChange;
import dev.sortie.model.api.Token;
import dev.sortie.model.api.UsageRow;
import dev.sortie.model.api.User;
import java.time.Instant;
import java.util.List;

/** A team server's users, tokens, audit log and use. All but the use needs an admin. */
public final class AdminClient {
    private final HttpTransport transport;

    AdminClient(HttpTransport transport) {
        this.transport = transport;
    }

    public List<User> users() {
        return List.of(transport.json("GET", new Route("users"), null, User[].class));
    }

    /** Adds a user, or replaces their roles. */
    public User putUser(User user) {
        return transport.json("PUT", new Route("users", user.name()), user, User.class);
    }

    public User removeUser(String name) {
        return transport.json("DELETE", new Route("users", name), null, User.class);
    }

    public Token createToken(String user, String label) {
        return transport.json("POST", new Route("users", user, "tokens").with("label", label), null, Token.class);
    }

    public List<Token> tokens() {
        return List.of(transport.json("GET", new Route("tokens"), null, Token[].class));
    }

    public Token revokeToken(String id) {
        return transport.json("DELETE", new Route("tokens", id), null, Token.class);
    }

    /** Newest first. */
    public List<AuditEntry> audit(int limit) {
        return List.of(transport.json("GET", new Route("audit").with("limit", limit), null, AuditEntry[].class));
    }

    /** Use is kept by the hour, and the hours that hold these times are included. */
    public List<UsageRow> usage(Instant since, Instant until) {
        return List.of(transport.json(
                "GET", new Route("usage").with("since", since).with("until", until), null, UsageRow[].class));
    }

    /** Lays a change over a node's config, in place of any earlier one. */
    public NodeChange changeNode(String pool, String node, NodeChange change) {
        return transport.json("PUT", new Route("pools", pool, "nodes", node), change, NodeChange.class);
    }
}
