package dev.sortie.pools.host;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.config.Login;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Observation;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Pool;
import dev.sortie.pool.PoolContext;
import dev.sortie.pool.RemovedHostBackend;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The hosts that a pool's config lists or has listed, each under every login that is used there, with their back ends.
 * When a pool gives way to one of another type, the two share these, so that one back end drives each runner.
 */
final class ListedHosts {
    /** The key of a host that keeps its runner, whatever it is called now: the server's own machine, or a login node. */
    private static final String ONLY = "";

    private record Key(String pool, boolean loginNode) {}

    /** A server's, for as long as a pool uses them. */
    private static final class InUse {
        final Map<Key, ListedHosts> byPool = new HashMap<>();
    }

    private record ByUser(Host listed, String user) {}

    private record AtSite(Host host, String site) {}

    private final PoolContext context;
    private final boolean loginNode;

    /** Hosts that leave the config stay here, for the attempts that they still have. */
    private final Map<String, Host> known = new ConcurrentHashMap<>();

    /** Hosts under users' own logins, by the name that they have there. */
    private final Map<ByUser, Host> personal = new ConcurrentHashMap<>();

    /** The same by Sortie's name for the user. */
    private final Map<ByUser, Host> lastUsed = new ConcurrentHashMap<>();

    private final Map<AtSite, Backend> backends = new ConcurrentHashMap<>();
    private volatile List<Host> listed = List.of();

    private final InUse inUse;
    private final Set<Pool> users = new HashSet<>();

    private ListedHosts(PoolContext context, boolean loginNode, InUse inUse) {
        this.context = context;
        this.loginNode = loginNode;
        this.inUse = inUse;
    }

    static ListedHosts acquire(Pool user, PoolContext context, boolean loginNode) {
        InUse inUse = context.server().shared(InUse.class, InUse::new);
        synchronized (inUse) {
            ListedHosts hosts = inUse.byPool.computeIfAbsent(
                    new Key(context.name(), loginNode), key -> new ListedHosts(context, loginNode, inUse));
            hosts.users.add(user);
            return hosts;
        }
    }

    void configure(List<HostConfig> hosts) {
        listed = hosts.stream()
                .map(config -> {
                    Host host = known.computeIfAbsent(
                            loginNode || config.login() == null ? ONLY : config.name(),
                            key -> new Host(context.name(), config, loginNode, context.server()));
                    host.configure(config);
                    return host;
                })
                .toList();
    }

    /** Those that the config lists now. */
    List<Host> listed() {
        return listed;
    }

    /** All that have been used, under any login. */
    Stream<Host> all() {
        return Stream.concat(known.values().stream(), personal.values().stream());
    }

    Stream<Host> personal() {
        return personal.values().stream();
    }

    /** Users with the same name on a host share a runner there. One whose login has left the config keeps the last. */
    Optional<Host> as(Host host, String user) {
        HostConfig own = host.config().loginOf(user).orElse(null);
        Login base = host.config().login();
        if (own != null
                && (own.login() == null
                        || base == null
                        || Objects.equals(own.login().user(), base.user()))) {
            return Optional.of(host);
        }
        if (own != null) {
            Host theirs = personal.computeIfAbsent(
                    new ByUser(host, String.valueOf(requireNonNull(own.login()).user())), key -> host.as(own));
            theirs.configure(own);
            lastUsed.put(new ByUser(host, user), theirs);
        }
        return Optional.ofNullable(lastUsed.get(new ByUser(host, user)));
    }

    /** Nothing if the attempt is on none of these hosts. */
    Optional<Backend> backend(
            Attempt attempt, String user, BiFunction<Host, Consumer<List<Observation>>, Backend> make) {
        // An attempt has a seat exactly if Sortie chose its node, so one of the other kind is from an earlier type of
        // this pool.
        Host host = loginNode == (attempt.seat() == null)
                ? known.getOrDefault(String.valueOf(attempt.node()), known.get(ONLY))
                : null;
        return Optional.ofNullable(host)
                .map(base -> as(base, user)
                        .map(own -> backends.computeIfAbsent(
                                new AtSite(own, own.config().sharedFs() ? "" : attempt.site()),
                                key -> make.apply(own, reports(base, own))))
                        .orElseGet(() -> new RemovedHostBackend(context.reports())));
    }

    /** That one user can't get in says nothing about the node. */
    private Consumer<List<Observation>> reports(Host base, Host own) {
        return own.equals(base)
                ? context.reports()
                : all -> context.reports()
                        .accept(all.stream()
                                .filter(it -> !(it instanceof Observation.Silent && base.answers()))
                                .toList());
    }

    /** Closes them once no pool uses them. Safe to repeat. */
    void release(Pool user) {
        synchronized (inUse) {
            users.remove(user);
            if (!users.isEmpty()) {
                return;
            }
            inUse.byPool.remove(new Key(context.name(), loginNode), this);
        }
        backends.values().parallelStream().forEach(Backend::close);
        all().forEach(Host::discard);
    }
}
