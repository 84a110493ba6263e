package dev.sortie.server;

import dev.sortie.model.SortieException;
import dev.sortie.model.api.Check;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Gpu;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.PoolLoad;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.pool.Backend;
import dev.sortie.pool.ElasticPool;
import dev.sortie.pool.Pool;
import dev.sortie.pool.PoolContext;
import dev.sortie.pool.PoolType;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Pools of one node among the {@link FakeNodes}. This also stands in for the default pool. */
public class FakePoolType implements PoolType {
    private record Settings(int cpus, int gpus, Set<Pool.Capability> capabilities, String refuses, Set<String> teams)
            implements PoolSettings {}

    /** The same as a pool that rents its node. */
    public static final class Rented extends FakePoolType {
        @Override
        public List<String> names() {
            return List.of("rented");
        }

        @Override
        public Pool open(PoolConfig config, PoolContext context) {
            return new RentedPool(config, context);
        }
    }

    @Override
    public List<String> names() {
        return List.of("local", "fake");
    }

    @Override
    public PoolSettings read(Section section) {
        Yaml.Mapping keys = section.allowOnly(List.of(List.of("cpus", "gpus", "can", "refuses", "teams")));
        return new Settings(
                keys.parse("cpus", Integer::parseInt).orElse(2),
                keys.parse("gpus", Integer::parseInt).orElse(0),
                ConfigKeys.texts(keys, "can").stream()
                        .map(Pool.Capability::valueOf)
                        .collect(Collectors.toSet()),
                keys.text("refuses").orElse(""),
                Set.copyOf(ConfigKeys.texts(keys, "teams")));
    }

    @Override
    public Pool open(PoolConfig config, PoolContext context) {
        return new FakePool(config, context);
    }

    private static class FakePool implements Pool {
        final FakeNodes nodes;
        private final PoolContext context;
        private final Backend backend;
        private volatile PoolConfig config;
        private boolean closed;

        FakePool(PoolConfig config, PoolContext context) {
            this.config = config;
            this.context = context;
            nodes = FakeNodes.of(context.server().home().root());
            backend = nodes.backend(context.reports());
            nodes.open.add(context.name());
        }

        private Settings settings() {
            return (Settings) config.settings();
        }

        @Override
        public void configure(PoolConfig next) {
            config = next;
        }

        @Override
        public Set<Capability> capabilities() {
            return settings().capabilities();
        }

        @Override
        public CompletableFuture<?> probe(boolean afresh) {
            return CompletableFuture.completedFuture(true);
        }

        @Override
        public PoolSnapshot snapshot(String paused) {
            List<Gpu> gpus = IntStream.range(0, settings().gpus())
                    .mapToObj(i -> new Gpu(Integer.toString(i), "", "", 0, 0))
                    .toList();
            var node = new Node(
                    "node",
                    settings().cpus(),
                    8L << 30,
                    gpus,
                    false,
                    "site",
                    1L << 40,
                    List.of(),
                    true,
                    null,
                    Node.Rules.NONE);
            return new PoolSnapshot(
                    context.name(),
                    config.type(),
                    "",
                    List.of(node),
                    null,
                    config.lostAfter().toMillis(),
                    paused);
        }

        @Override
        public Backend backend(Attempt attempt, String user) {
            return backend;
        }

        @Override
        public void admit(Request request) {
            if (request.step().equals(settings().refuses())) {
                throw SortieException.badInput(
                        "pool '" + context.name() + "' refuses " + request.step() + " of " + request.user());
            }
        }

        @Override
        public List<Map<String, String>> inheritedVariables(VariablesQuery query) {
            return List.of(query.submitterEnvironment());
        }

        @Override
        public List<Check> check() {
            return List.of(Check.of("node", "type", true, config.type(), ""));
        }

        @Override
        public synchronized void close() {
            if (!closed) {
                nodes.open.remove(context.name());
            }
            closed = true;
        }
    }

    private static final class RentedPool extends FakePool implements ElasticPool {
        RentedPool(PoolConfig config, PoolContext context) {
            super(config, context);
        }

        @Override
        public void adjustTo(PoolLoad load) {}

        @Override
        public boolean busy() {
            return nodes.renting;
        }

        @Override
        public List<String> warnings(Request request) {
            return List.of("step '" + request.step() + "' costs money");
        }
    }
}
