package dev.sortie.server.app;

import dev.sortie.model.api.PoolView;
import dev.sortie.model.api.RunQuery;
import dev.sortie.model.api.RunSummary;
import dev.sortie.model.api.UsageRow;
import dev.sortie.model.state.TaskState;
import dev.sortie.store.records.RunStore;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;

/** The server's state as metrics. They are gathered for each request, so a team or node that has gone leaves none behind. */
final class PrometheusMetrics {
    private PrometheusMetrics() {}

    static String scrape(ServerComponents components, Map<Integer, LongAdder> replies) {
        var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try {
            new JvmMemoryMetrics().bindTo(registry);
            replies.forEach((status, count) -> registry.counter("sortie.http.replies", "status", status.toString())
                    .increment(count.doubleValue()));
            for (UsageRow row : components.store().usage().totals(0, Long.MAX_VALUE)) {
                registry.counter("sortie.gpu.seconds", "team", row.team(), "pool", row.pool())
                        .increment(row.gpuHours() * 3600);
                registry.counter("sortie.cpu.seconds", "team", row.team(), "pool", row.pool())
                        .increment(row.cpuHours() * 3600);
            }
            var gauges = new LinkedHashMap<List<String>, Double>();
            for (RunSummary run : components.runViews().list(RunQuery.newest(1), RunStore.Scope.ALL)) {
                for (TaskState state : List.of(TaskState.WAITING, TaskState.READY, TaskState.RUNNING)) {
                    gauges.merge(
                            List.of("sortie.tasks", "team", run.team(), "state", state.label()),
                            (double) run.counts().in(state),
                            Double::sum);
                }
            }
            for (PoolView pool : components.pools().current()) {
                BiConsumer<String, Number> add = (name, value) -> gauges.merge(
                        List.of("sortie.pool." + name, "pool", pool.name()), value.doubleValue(), Double::sum);
                add.accept("queued.tasks", pool.queued());
                for (PoolView.NodeView node :
                        pool.nodeKind() == PoolView.NodeKind.LOGIN_NODE ? List.<PoolView.NodeView>of() : pool.nodes()) {
                    add.accept("nodes", 1);
                    add.accept("closed.nodes", node.closed() == null ? 0 : 1);
                    add.accept("cpus", node.cpus());
                    add.accept("used.cpus", node.cpusUsed());
                    add.accept("gpus", node.gpus().size());
                    add.accept(
                            "used.gpus",
                            node.gpus().stream()
                                    .mapToDouble(PoolView.GpuView::used)
                                    .sum());
                }
            }
            gauges.forEach((key, value) -> Gauge.builder(key.get(0), () -> value)
                    .tags(key.subList(1, key.size()).toArray(String[]::new))
                    .register(registry));
            return registry.scrape();
        } finally {
            registry.close();
        }
    }
}
