package dev.sortie.server.runs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Threads;
import dev.sortie.model.config.Config;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Phase;
import dev.sortie.model.state.RunRecord;
import dev.sortie.pool.PoolHost;
import dev.sortie.server.access.TaskCallbackPort;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.launch.Run;
import dev.sortie.server.loop.PoolRegistry;
import dev.sortie.server.loop.SchedulerLoop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Fails the attempts that miss their heartbeat. Time in which the server or their node was away does not count. */
public final class Heartbeats implements AutoCloseable {
    private static final long TUNNEL_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** {@code seconds} is 0 while there is no deadline. */
    private record Beat(long at, long seconds) {}

    private record Watched(Attempt attempt, RunRecord run) {}

    private final SchedulerLoop loop;
    private final PoolRegistry registry;
    private final LoadedRuns loadedRuns;
    private final TaskCallbackPort callbacks;
    private final Supplier<Config> config;
    private final Map<AttemptId, Beat> beats = new ConcurrentHashMap<>();
    private final Map<PoolHost, CompletableFuture<?>> tunnels = new HashMap<>();
    private final ExecutorService threads = Executors.newFixedThreadPool(4, Threads.named("tunnel"));
    private long tunnelledAt = System.nanoTime() - TUNNEL_NANOS;

    public Heartbeats(
            SchedulerLoop loop,
            PoolRegistry registry,
            LoadedRuns loadedRuns,
            TaskCallbackPort callbacks,
            Supplier<Config> config) {
        this.loop = loop;
        this.registry = registry;
        this.loadedRuns = loadedRuns;
        this.callbacks = callbacks;
        this.config = config;
    }

    /** The next is due within the given seconds, or given null within its step's. 0 lifts the deadline. */
    public void beat(Run run, TaskId task, @Nullable Long seconds) {
        Long usual = run.graph().spec(task).reporting().heartbeat();
        if (usual == null) {
            throw SortieException.conflict("step '" + task.step() + "' has no 'heartbeat'");
        }
        AttemptId attempt = loop.read((scheduler, now) -> scheduler.attemptOf(run.id(), task))
                .orElseThrow(() -> SortieException.conflict(task + " is not running"));
        beats.put(attempt, new Beat(System.nanoTime(), requireNonNullElse(seconds, usual)));
    }

    /** Called every second. */
    public void check() {
        List<Watched> watched = loop.read((scheduler, now) -> scheduler.withHeartbeats().stream()
                .map(it -> new Watched(it, scheduler.record(it.id().run()).orElseThrow()))
                .toList());
        beats.keySet().retainAll(watched.stream().map(it -> it.attempt().id()).collect(Collectors.toSet()));
        long now = System.nanoTime();
        boolean tunnel = config.get().server().url() == null && now - tunnelledAt >= TUNNEL_NANOS;
        tunnelledAt = tunnel ? now : tunnelledAt;
        tunnels.values().removeIf(CompletableFuture::isDone);
        for (Watched it : watched.stream()
                .filter(it ->
                        it.attempt().phase() == Phase.RUNNING && !it.attempt().exited())
                .toList()) {
            Attempt attempt = it.attempt();
            Optional<PoolHost> host = registry.host(
                    attempt.pool(), attempt.node(), it.run().terms().owner().user());
            // A connection that was made anew has lost its tunnel.
            host.filter(any -> tunnel)
                    .ifPresent(to -> tunnels.computeIfAbsent(
                            to, any -> CompletableFuture.runAsync(() -> to.lendPort(callbacks.port()), threads)));
            Beat last = beats.computeIfAbsent(
                    attempt.id(),
                    id -> new Beat(
                            now,
                            requireNonNull(loadedRuns
                                    .get(it.run())
                                    .graph()
                                    .spec(attempt.task())
                                    .reporting()
                                    .heartbeat())));
            if (host.isPresent() && !host.get().answers()) {
                beats.put(attempt.id(), new Beat(now, last.seconds()));
            } else if (last.seconds() > 0 && TimeUnit.NANOSECONDS.toSeconds(now - last.at()) >= last.seconds()) {
                loop.fail(
                        attempt,
                        new Failure(
                                Failure.Kind.EXPIRED,
                                "expired, as it gave no heartbeat for "
                                        + Quantities.formatSeconds((double) last.seconds())));
            }
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        callbacks.close();
    }
}
