package dev.sortie.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Hash;
import dev.sortie.model.api.Pass;
import dev.sortie.model.config.Secret;
import dev.sortie.store.Shelf;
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

    /** {@code parent} is the hash of a user's token, or null for the server's own account. */
    record Session(Hash hash, @Nullable Hash parent, Instant madeAt) {
        boolean expired() {
            return madeAt.plus(LIFE).isBefore(Instant.now());
        }
    }

    private final Store store;
    private final Shelf<Session> shelf;

    public Sessions(Store store) {
        this.store = store;
        shelf = new Shelf<>(store, "session", Session.class);
    }

    public Pass open(Caller caller, String token) {
        Hash parent = !caller.remote() ? null : find(token).map(Session::parent).orElse(hash(token));
        String secret = START + Secret.random().reveal();
        List<Session> all = shelf.all();
        Stream<Session> surplus = all.stream()
                .filter(it -> Objects.equals(it.parent(), parent))
                .sorted(Comparator.comparing(Session::madeAt).reversed())
                .skip(MOST_PER_TOKEN);
        shelf.change(
                Map.of(hash(secret).hex(), new Session(hash(secret), parent, Instant.now())),
                Stream.concat(surplus, all.stream().filter(Session::expired))
                        .map(it -> it.hash().hex())
                        .toList());
        return new Pass(secret);
    }

    public void close(String token) {
        shelf.remove(hash(token).hex());
    }

    public Optional<Caller> holderOf(String token) {
        return find(token)
                .flatMap(it -> it.parent() == null
                        ? Optional.of(Caller.OWNER)
                        : store.accounts().holderOf(it.parent()).map(user -> new Caller(user, null)));
    }

    private Optional<Session> find(String token) {
        return shelf.get(hash(token).hex()).filter(it -> !it.expired());
    }

    private static Hash hash(String token) {
        return Hash.of(token.getBytes(UTF_8));
    }
}
