package dev.sortie.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Hash;
import dev.sortie.model.api.Pass;
import dev.sortie.model.config.Secret;
import dev.sortie.server.principal.Principal;
import dev.sortie.store.CatalogueTable;
import dev.sortie.store.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Browsers' tokens. Each stands for the token that it was made with, and ends with that or after thirty days. */
public final class Sessions {
    public static final String START = "session_";
    private static final Duration LIFE = Duration.ofDays(30);
    private static final int MOST_PER_TOKEN = 50;

    /**
     * A browser's token.
     *
     * @param owner whether it is for the server's own account
     * @param parent otherwise, the hash of a user's token
     * @param first the hash of the session that this user began with on the same browser, if that is another one
     */
    record Session(
            Hash hash,
            boolean owner,
            @Nullable Hash parent,
            Instant madeAt,
            @Nullable Hash first) {
        boolean expired() {
            return madeAt.plus(LIFE).isBefore(Instant.now());
        }

        Hash browser() {
            return requireNonNullElse(first, hash);
        }
    }

    private final Store store;
    private final CatalogueTable<Session> table;
    private final CatalogueTable<String> signOuts;

    public Sessions(Store store) {
        this.store = store;
        table = new CatalogueTable<>(store, "session", Session.class);
        signOuts = new CatalogueTable<>(store, "sign-out", String.class);
    }

    /**
     * Signs a browser in. {@code previous} is the session that it had. Another user's is signed out. The same user's goes on,
     * so that their open notebooks do, and ends together with the new one.
     */
    public Pass open(Principal principal, String token, @Nullable String previous) {
        Hash parent = principal.isOwner()
                ? null
                : find(hash(token)).map(Session::parent).orElse(hash(token));
        Hash first = null;
        Session before =
                previous == null ? null : table.get(hash(previous).hex()).orElse(null);
        Principal earlier = before == null ? null : holderOf(before).orElse(null);
        if (before != null && earlier != null) {
            if (earlier.name().equals(principal.name())) {
                first = before.browser();
            } else {
                signOut(earlier, before.hash());
            }
        }
        String secret = START + Secret.random().reveal();
        List<Session> all = table.all();
        Stream<Session> surplus = all.stream()
                .filter(it -> Objects.equals(it.parent(), parent))
                .sorted(Comparator.comparing(Session::madeAt).reversed())
                .skip(MOST_PER_TOKEN);
        table.change(
                Map.of(
                        hash(secret).hex(),
                        new Session(hash(secret), principal.isOwner(), parent, Instant.now(), first)),
                Stream.concat(surplus, all.stream().filter(Session::expired))
                        .map(it -> it.hash().hex())
                        .toList());
        return new Pass(secret);
    }

    /** Ends a browser's sessions if the token is one of them, and in any case renews the caller's {@link #lastSignOut}. */
    public void signOut(Principal principal, String token) {
        signOut(principal, hash(token));
    }

    private void signOut(Principal principal, Hash token) {
        signOuts.put(principal.name(), Secret.random().reveal());
        table.get(token.hex())
                .ifPresent(ended -> table.change(
                        Map.of(),
                        table.all().stream()
                                .filter(it -> it.browser().equals(ended.browser()))
                                .map(it -> it.hash().hex())
                                .toList()));
    }

    /** Text that changes whenever the user signs out anywhere. */
    public String lastSignOut(String user) {
        return signOuts.get(user).orElse("");
    }

    public Optional<Principal> holderOf(String token) {
        return find(hash(token)).flatMap(this::holderOf);
    }

    /** Who is signed in this way, with the rights that they have now. Nobody, once it has ended. */
    public Optional<Principal> holderOf(SignIn signIn) {
        return switch (signIn.kind()) {
            case OWNER -> Optional.of(Principal.owner());
            case TOKEN -> userOf(requireNonNull(signIn.hash()));
            case SESSION -> find(requireNonNull(signIn.hash())).flatMap(this::holderOf);
        };
    }

    private Optional<Principal> holderOf(Session session) {
        return session.owner()
                ? Optional.of(Principal.owner())
                : Optional.ofNullable(session.parent()).flatMap(this::userOf);
    }

    private Optional<Principal> userOf(Hash token) {
        return store.accounts().holderOf(token).map(user -> new Principal.TeamUser(user));
    }

    private Optional<Session> find(Hash token) {
        return table.get(token.hex()).filter(it -> !it.expired());
    }

    private static Hash hash(String token) {
        return Hash.of(token.getBytes(UTF_8));
    }
}
